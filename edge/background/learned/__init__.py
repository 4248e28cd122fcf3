"""Methods that run a network, which `edgewatch train` makes. Running one needs no PyTorch."""
