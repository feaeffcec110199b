"""Gradient steps on one net's weights."""
