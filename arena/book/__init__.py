"""Opening books: how one grows, and which part of it a bot holds."""
