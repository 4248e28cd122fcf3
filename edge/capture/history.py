"""What is known of a camera from earlier connections to it."""

from dataclasses import dataclass, field

from edge.capture.freeze import FreezeDetector
from edge.capture.pins import Pins


@dataclass
class History:
    pins: Pins = field(default_factory=Pins)
    freeze: FreezeDetector = field(default_factory=FreezeDetector)
    needs_udp: bool = False
