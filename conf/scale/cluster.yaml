# @package _global_
# Hundreds of cores around a GPU learner with 32 GB of memory, for hours or days.
scale: cluster
run:
  shard_gigabytes: 200
selfplay:
  evals: 2000
learner:
  batch: 16384
  window_megabytes: 16384
gate:
  evals: 400
