"""Clips around alerts, cut from a minute of H.264 that is kept in memory."""
