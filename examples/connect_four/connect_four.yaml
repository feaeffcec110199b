title: Connect Four (7 x 6)
clock: {turn_ms: 100}
selfplay_evals: 70
search: {c: 0.38, correction: 0.6}
train: {learner.decay: 0.3}
encoders:
  lines:
    struct: LinesAndThreats
    teacher: {0: [64], 60: [128]}
