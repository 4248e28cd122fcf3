"""From foreground to occupancy: blobs, tracks, zones and tamper."""
