"""The order of the stages, the feedback between them, scheduling and stored state."""
