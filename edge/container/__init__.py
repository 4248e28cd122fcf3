"""Several cameras in one container or Home Assistant add-on: a process each, behind one page."""
