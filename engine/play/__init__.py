"""What any compiled player offers: thinking about a move, and self-play."""
