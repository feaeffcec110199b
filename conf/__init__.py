"""Hydra's configuration and its typed schema."""
