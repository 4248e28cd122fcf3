"""Trains the learned methods. `examples` needs no PyTorch; the rest needs the `train` extra."""
