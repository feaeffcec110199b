title: Connect 4 (9 x 7, with the steal)
clock: {turn_ms: 100, margin_ms: 15}
opening_plies: 4
selfplay_evals: 70
search: {c: 0.38, correction: 0.6}
mcts: {c: 0.8}
train: {learner.decay: 0.3}
articles: {encoder: tuples, hidden: [16]}
encoders:
  threats:
    struct: Threats
    teacher: {0: [32], 15: [64], 240: [128]}
  tuples:
    struct: Tuples
    teacher: {0: [32], 15: [64], 240: [128]}
  cells:
    struct: Cells
    teacher: {0: [128], 120: [256, 32]}
  dead_discs:
    struct: DeadDiscs
    teacher: {0: [128], 120: [256, 32]}
