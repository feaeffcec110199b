"""From a command's settings to all that a run will do, and when."""
