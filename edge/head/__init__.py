"""Drives a pan-tilt head. Only `worker` and `drivers` do I/O or read a clock."""
