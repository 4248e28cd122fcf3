"""Carries a camera's settings and what it has learned to a new card."""
