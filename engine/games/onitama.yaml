title: Onitama
clock: {turn_ms: 50, margin_ms: 15}
opening_plies: 2
selfplay_evals: 120
search: {c: 0.65}
mcts: {c: 0.7}
train: {learner.decay: 0.2}
encoders:
  hands:
    struct: Hands
    teacher: {0: [64], 15: [128], 480: [256]}
  attacks:
    struct: Attacks
    teacher: {0: [64], 15: [128], 480: [256]}
  cards:
    struct: Cards
    teacher: {0: [128], 120: [256, 32]}
