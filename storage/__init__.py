"""Shards, net files, checkpoints and the run folder, on any `pyarrow.fs` file system."""
