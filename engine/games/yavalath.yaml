title: Yavalath
clock: {first_ms: 1000, turn_ms: 100, margin_ms: 15}
opening_plies: 2  # Random moves skip the steal, and four of them nearly always leave seat 0 a win.
selfplay_evals: 150
search: {c: 0.18, mean: 0.5, trust: 0.1}
mcts: {c: 0.6}
encoders:
  tuples:
    struct: Tuples
    student: [16]
    teacher: {0: [16], 60: [32], 480: [64]}
  cells:
    struct: Cells
    student: [256, 32]
    teacher: {0: [128], 120: [256, 32]}
