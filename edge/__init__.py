"""Turn a camera into an occupancy sensor."""

__version__ = "0.1.0"
