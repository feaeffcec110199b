#!/usr/bin/env bash
# Installs pocketzero on a node, from the wheel and the constraints.txt beside this script.
# Ray refuses a node whose Ray or Python differs from the head's, even by a patch, so both are pinned.
set -euo pipefail
cd "$(dirname "$0")"
python=3.14.8

if [ ! -e env/bin/activate ]; then
  python3 -m venv uv
  uv/bin/python -m pip install --quiet --constraint constraints.txt uv
  uv/bin/python -m uv run --no-project --python $python python -m venv env # uv downloads a missing one.
fi
activate=". $PWD/env/bin/activate"
grep -qxF "$activate" ~/.bashrc || echo "$activate" >>~/.bashrc
. env/bin/activate

wheel=$(ls -t dist/*.whl | sed -n 1p)
python -m pip install --quiet --force-reinstall --no-deps "$wheel" # Its version may be the same.
python -m pocketzero.torch_build constraints.txt
python -m pip install --quiet --constraint constraints.txt "${wheel}[cluster]"
