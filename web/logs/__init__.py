"""Logs that the user opens on the page."""
