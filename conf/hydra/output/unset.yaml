# @package hydra
# In place of Hydra's default folders, so that any folder in a composed config is a user's choice.
run:
  dir: ???
sweep:
  dir: ???
