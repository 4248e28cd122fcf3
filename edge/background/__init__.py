"""Background models, by name."""

METHODS = ("sigma-delta", "vibe-reduced", "vibe")
