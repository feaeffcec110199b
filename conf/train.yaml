# The config that a command starts from without --config-name. It gives no setting, and only has
# the groups that a user's file may override. complete.yaml adds the defaults later.
defaults:
  - method: null
  - recipe: null
  - scale: null
  - _self_
