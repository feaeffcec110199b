"""PyTorch: train one teacher, or one student."""
