"""Input sets, and the integer nets that read them."""
