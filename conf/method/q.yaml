# @package _global_
# Deep Q-learning: a net for each seat, with a value for each move and no search.
method: q
selfplay:
  opening_plies: 4
  temperature: 0.2
learner:
  batch: 1024
  decay: 0.01
  reuse: 1.5
