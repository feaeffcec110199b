title: Oware Abapa
clock: {turn_ms: 50, margin_ms: 15}
opening_plies: 4
selfplay_evals: 100
search: {c: 0.46}
mcts: {c: 1.2}
train: {learner.decay: 0.01}
encoders:
  one_hot:
    struct: OneHot
    teacher: {0: [128], 120: [256]}
  scalars:
    struct: Scalars
    teacher: {0: [128], 120: [256, 32]}
