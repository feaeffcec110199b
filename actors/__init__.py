"""Ray: the cluster, and thin actors for self-play, matches and the learner."""
