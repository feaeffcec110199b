"""Turn a command's settings into a plan of what a run will do, and when."""
