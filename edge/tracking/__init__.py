"""From foreground to tracks: blobs, association, states and beliefs."""
