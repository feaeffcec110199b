title: Breakthrough (8 x 8)
clock: {first_ms: 1000, turn_ms: 100, margin_ms: 15}
selfplay_evals: 100
mcts: {c: 0.6}
encoders:
  pawns:
    struct: Pawns
    teacher: {0: [128], 240: [256]}
  contacts:
    struct: Contacts
    teacher: {0: [64], 60: [96]}
