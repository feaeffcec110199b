"""From a teacher to a verified bot."""
