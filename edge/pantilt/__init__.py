"""Following a camera that pans, tilts, shakes or zooms."""
