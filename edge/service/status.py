"""Measures how the daemon is doing."""

import time
from pathlib import Path

from edge import __version__
from edge.outputs.contract import Status
from edge.pipeline.pipeline import Report

THERMOMETER = Path("/sys/class/thermal/thermal_zone0/temp")


class Meter:
    def __init__(self) -> None:
        self.frames = 0
        self._started = time.monotonic()
        self._last = self._started, time.process_time(), 0, 0

    def read(self, skipped: int, report: Report | None) -> Status:
        """Totals since the start, and rates since the last reading."""
        now = time.monotonic(), time.process_time(), self.frames, skipped
        seconds, cpu_s, frames, newly_skipped = (new - old for new, old in zip(now, self._last, strict=True))
        self._last = now
        return {
            "fps": round(frames / seconds, 1),
            "cpu_percent": round(100 * cpu_s / seconds, 1),
            "temperature_c": _temperature(),
            "frames": self.frames,
            "skipped_frames": skipped,
            "keeping_up": not newly_skipped,
            "pose": report
            and {"yaw_deg": round(report.view.yaw_deg, 1), "pitch_deg": round(report.view.pitch_deg, 1)},
            "uptime_s": round(now[0] - self._started),
            "version": __version__,
        }


def _temperature() -> float | None:
    try:
        return round(int(THERMOMETER.read_bytes()) / 1000)
    except (OSError, ValueError, TypeError):
        return None
