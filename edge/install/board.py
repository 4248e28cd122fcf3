"""Which machine this is."""

import subprocess
from pathlib import Path

from edge.capture.csi import find_csi_camera

ROOT = Path("/")
_PROFILES = {
    "Raspberry Pi Zero": "pi-zero2w",
    "Raspberry Pi 3": "pi-zero2w",
    "Raspberry Pi Compute Module 3": "pi-zero2w",
    "Raspberry Pi 5": "pi5",
    "Raspberry Pi Compute Module 5": "pi5",
    "Raspberry Pi": "pi4",
    "Jetson": "jetson-orin-nano",
}
"""The first that is part of the board's name applies."""


def read(path: str) -> str:
    """One of the kernel's small files, or "" where there is none."""
    try:
        return (ROOT / path).read_text(errors="replace").strip("\0\n ")
    except (OSError, TypeError):  # A sensor that is powered down gives no data, and so a TypeError.
        return ""


def output(*command: str) -> str:
    """What a command prints, or "" if it is missing or does not answer."""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=20).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""


def model() -> str:
    return read("proc/device-tree/model")


def board_profile() -> str | None:
    return next((profile for words, profile in _PROFILES.items() if words in model()), None)


def suggest_profile(source: str) -> str:
    from edge.capture.webcam import find_webcams

    if source.lower().startswith(("rtsp", "http")):
        return "rtsp-camera"
    webcam = source.startswith("/dev/") or (source == "auto" and not find_csi_camera() and find_webcams())
    return "usb-webcam" if webcam else board_profile() or "usb-webcam"
