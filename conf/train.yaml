# The settings and their defaults are in schema.py. A method may change some.
defaults:
  - schema
  - method: search
  - _self_
