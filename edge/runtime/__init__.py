"""What a process that runs for months needs: threads, limits, safe files, and no passwords in its words."""
