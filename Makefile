GAME ?= connect4
MINUTES ?= 5
SETTINGS ?=
FUZZ_SECONDS ?= 60
VERSION := $(shell cat .python-version)
# On a machine without that version, uv downloads it.
DOWNLOADED := build/uv/bin/python -m uv run --quiet --no-project --python $(VERSION) python
PYTHON ?= $(if $(shell python$(VERSION) --version 2>/dev/null),python$(VERSION),$(DOWNLOADED))
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
INSTALL_TORCH := $(BIN)/python -m pocketzero.torch_build constraints.txt
CPP := $(wildcard engine/*/*pp engine/*/*/*pp engine/*/*/*/*pp tests/*/*pp examples/*/*pp)
PACKAGES := actors arena conf engine export learner pipeline storage web

.PHONY: bot install test pytest test-unit fuzz lint format test-tools

bot: install
	$(BIN)/pocketzero train game='$(GAME)' minutes='$(MINUTES)' $(SETTINGS)

install: .venv/.product
	@$(if $(filter environment command,$(origin CXX)),true,(command -v g++ || command -v clang++)) \
	    >/dev/null || $(INSTALL) --editable '.[zig]'

test:
	$(MAKE) -j2 lint pytest

# Many tests wait on other processes, so more run side by side than there are cores.
pytest: .venv/.dev test-tools
	$(BIN)/python -m compileall -q pocketzero $(PACKAGES)
	$(BIN)/pytest -q --numprocesses 3 --dist loadgroup

test-unit: .venv/.dev
	$(BIN)/pytest -q --numprocesses 2 -m unit

# For each game. It needs clang++ with libFuzzer, which Debian has in libclang-rt-dev.
fuzz: .venv/.dev
	$(BIN)/python tests/fuzz.py $(FUZZ_SECONDS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@$(BIN)/clang-format --dry-run --Werror $(CPP)
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --cache-dir build/mypy --package pocketzero

format: .venv/.dev
	$(BIN)/ruff check --quiet --fix-only .
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(CPP)

test-tools:
	@sh tests/install-tools.sh

build/uv/bin/uv:
	python3 -m venv build/uv
	build/uv/bin/python -m pip install --quiet --constraint constraints.txt uv

$(BIN)/python: | $(if $(filter build/uv/%,$(PYTHON)),build/uv/bin/uv)
	@$(PYTHON) -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)" and \
	    "pocketzero needs Python $(VERSION). Without PYTHON=, make finds or downloads it.")'
	@$(PYTHON) -c 'import sys, platform as p; mac, _, cpu = p.mac_ver(); \
	    sys.exit(bool(mac) and (cpu != "arm64" or int(mac.split(".")[0]) < 14) and \
	    "On a Mac, torch needs macOS 14 or later and a Python for Apple silicon.")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	@echo 'Installing into .venv. The first time, this takes a few minutes.'
	$(INSTALL_TORCH)
	$(INSTALL) --editable .
	@touch $@

# For these many packages, uv takes a third of pip's time.
.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL_TORCH)
	$(INSTALL) uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --system-certs --compile-bytecode \
	    --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.product
