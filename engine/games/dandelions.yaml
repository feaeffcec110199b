title: Dandelions
arena: false
clock: {turn_ms: 100}
# Two random plies never cost the dandelions their win, and a third can.
opening_plies: 2
longest_opening: 2
train:
  method: q
  reference: random
  gate.opening_plies: 4
  # Good play soon leaves the wind no chance, so close positions need much exploration.
  selfplay.temperature: 1.5
  selfplay.opening_plies: 6
  learner.batch: 2048
encoders:
  outlook:
    struct: Outlook
    teacher: {0: [128, 128], 15: [256, 128], 120: [256, 256]}
  prospects:
    struct: Prospects
    teacher: {0: [128, 128], 15: [256, 128], 120: [256, 256]}
  plain:
    struct: Plain
    teacher: [256, 256]
