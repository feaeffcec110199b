# @package _global_
# Does net against net need a temperature, and gain from starting against random play?
# Random openings would explore in their place, so there are none.
game: dandelions
encoder: prospects
minutes: 1
cores: 1
selfplay: {opening_plies: 0}
learner: {batch: 1024}
export: {games: 400}
hydra:
  sweeper:
    params:
      selfplay.temperature: 0.2,0
      q.random_share: 0.1,0
      seed: 1,2
