# @package _global_
# Deep Q-learning: a brain for each seat, with a value for each move and no search.
method: q
selfplay:
  opening_plies: 4
  temperature: 0.3
learner:
  batch: 1024
  rate: 0.004
  reuse: 1.5
