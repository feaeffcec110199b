# @package _global_
# The small net that the articles' author uploads, with the input set and the shape under `articles`
# in the game's YAML. It learns from the games alone, and each input weight gets one of 197 levels.
recipe: articles
learner:
  share: false
