"""From shards to batches of positions with their targets."""
