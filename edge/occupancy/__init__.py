"""From tracks to what a home hears of: zones, counts, lines and their events."""
