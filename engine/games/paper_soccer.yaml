title: Paper Soccer
clock: {turn_ms: 200, margin_ms: 20}
opening_plies: 4
selfplay_evals: 100
search: {c: 0.26, correction: 0.6, blend: 0}
mcts: {c: 1.0}
train: {learner.reuse: 5, learner.decay: 0.5, gate.games: 400, gate.reference_ms: 1}
articles: {encoder: distances, hidden: [32, 32]}
encoders:
  degrees:
    struct: Degrees
    teacher: {0: [64, 32], 60: [96, 32], 960: [192, 32]}
  distances:
    struct: Distances
    teacher: {0: [96, 32], 240: [192, 32]}
  edges:
    struct: Edges
    teacher: {0: [96, 32], 240: [192, 32]}
