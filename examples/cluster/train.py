"""For `ray submit CLUSTER.yaml train.py -- KEY=VALUE...`, which runs one script on the head."""

import sys

from pocketzero.pipeline.cli import main

if __name__ == "__main__":
    main(["train", "cluster=auto", *sys.argv[1:]])
