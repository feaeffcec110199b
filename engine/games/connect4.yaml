title: Connect 4 (9 x 7, with the steal)
clock: {first_ms: 1000, turn_ms: 100, margin_ms: 15}
opening_plies: 4
selfplay_evals: 70
search: {c: 0.3, mean: 0.5, trust: 0.1}
mcts: {c: 0.8}
encoders:
  threats:
    struct: Threats
    student: [16]
    teacher: {0: [16], 60: [32], 480: [64]}
  tuples:
    struct: Tuples
    student: [16]
    teacher: {0: [16], 60: [32], 480: [64]}
  cells:
    struct: Cells
    student: [256, 32]
    teacher: {0: [128], 120: [256, 32]}
  dead_discs:
    struct: DeadDiscs
    student: [256, 32]
    teacher: {0: [128], 120: [256, 32]}
