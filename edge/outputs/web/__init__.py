"""The live page, and the stream, health and metrics that come with it."""
