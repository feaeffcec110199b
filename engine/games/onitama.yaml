title: Onitama
clock: {first_ms: 1000, turn_ms: 50, margin_ms: 15}
opening_plies: 2
selfplay_evals: 120
search: {c: 0.4, mean: 0.5, trust: 0.1}
mcts: {c: 0.7}
encoders:
  attacks:
    struct: Attacks
    student: [48]
    teacher: {0: [48], 120: [96], 960: [192]}
  cards:
    struct: Cards
    student: [256, 32]
    teacher: {0: [128], 120: [256, 32]}
