"""Players, matches, the referee and statistics."""
