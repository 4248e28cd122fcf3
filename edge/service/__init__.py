"""The daemon: its loop, its stored state and systemd."""
