title: Othello
clock: {first_ms: 2000, turn_ms: 150, margin_ms: 20}
opening_plies: 6
selfplay_evals: 100
search: {c: 0.45}
mcts: {c: 0.8}
train: {learner.decay: 0.05}
encoders:
  mobility:
    struct: Mobility
    teacher: {0: [64], 10: [128], 240: [256]}
