title: Heaps
clock: {first_ms: 1000, turn_ms: 1000, margin_ms: 10}
opening_plies: 0
selfplay_evals: 50
search: {c: 0.5, mean: 0.5, trust: 0.1}
mcts: {c: 1.0}
encoders:
  counts: {struct: Counts, teacher: {0: [8]}}
