"""The nets in floating point, and their conversion to other shapes and to integers."""
