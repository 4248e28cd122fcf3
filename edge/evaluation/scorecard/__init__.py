"""Scores tracking on random simulated households, from the public fields of reports alone."""
