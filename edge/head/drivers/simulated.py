"""Turns the camera of the simulated room."""

from collections.abc import Callable

from edge.capture.simulated import DrivenHead
from edge.head.contract import Driver, Efforts


class Simulated(Driver):
    def __init__(self, head: DrivenHead, now: Callable[[], float]) -> None:
        """`now` gives the time of the room's frames."""
        self._head, self._now = head, now

    def move(self, efforts: Efforts) -> None:
        self._head.drive(self._now(), efforts)
