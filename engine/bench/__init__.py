"""Timing, and the baselines of the engine's speed."""
