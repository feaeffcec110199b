# The settings and their defaults are in schema.py. A method or a recipe may change some.
defaults:
  - schema
  - method: search
  - recipe: fitted
  - _self_
