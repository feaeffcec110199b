"""The training loop, and the processes around it."""
