# The settings and their defaults are in schema.py.
defaults:
  - schema
  - _self_
