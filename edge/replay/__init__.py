"""Replaying a recording: its timeline, and the files that can be made from it."""
