"""A compiled game's positions, and the checks on them."""
