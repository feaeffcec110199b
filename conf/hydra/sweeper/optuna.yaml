# A search over settings. Its options and their defaults are in sweeper.py.
defaults:
  - sampler: tpe
  - _self_
params: null
