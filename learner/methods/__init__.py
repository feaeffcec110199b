"""A learner for each learning method."""
