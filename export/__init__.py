"""Pack a net, assemble one source file, and verify it."""
