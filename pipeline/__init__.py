"""The loop, the gate, choosing the student, tracking and the command line."""
