"""Where the camera points: the lens, keyframes and Lucas-Kanade alignment."""
