# The settings and their defaults are in schema.py. A method, a recipe or a scale may change some.
defaults:
  - schema
  - method: search
  - recipe: fitted
  - scale: machine
  - _self_
