"""The scene's planes as tiles, and the warps between them and a picture."""
