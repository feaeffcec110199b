title: Four in a row, with mistakes
clock: {first_ms: 1000, turn_ms: 100, margin_ms: 15}
encoders:
  stones:
    struct: Stones
