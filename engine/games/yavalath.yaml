title: Yavalath
clock: {turn_ms: 100, margin_ms: 15}
opening_plies: 2  # Random moves skip the steal, and four of them nearly always leave seat 0 a win.
selfplay_evals: 150
search: {c: 0.44}
mcts: {c: 0.6}
train: {learner.decay: 0.4}
articles: {encoder: tuples, hidden: [16]}
encoders:
  threats:
    struct: Threats
    teacher: {0: [48], 5: [96], 60: [192]}
  tuples:
    struct: Tuples
    teacher: {0: [48], 5: [96], 60: [192]}
  cells:
    struct: Cells
    teacher: {0: [144], 120: [288, 32]}
