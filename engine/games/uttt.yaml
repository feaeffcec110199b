title: Ultimate Tic-Tac-Toe
clock: {turn_ms: 100, margin_ms: 15}
opening_plies: 4
selfplay_evals: 120
search: {c: 0.45}
mcts: {c: 0.7}
train: {learner.decay: 0.05, learner.batch: 8192, selfplay.start_share: 0.5}
encoders:
  patterns:
    struct: Patterns
    teacher: {0: [128], 15: [256]}
  prospects:
    struct: Prospects
    teacher: {0: [128], 15: [256]}
