"""What the pipeline needs of a recogniser. It knows no more of it, and works the same without one."""

from typing import Protocol

from edge.frame import Frame
from edge.pipeline.stages import Stages
from edge.settings.schema import Settings


class Adviser(Protocol):
    @property
    def working(self) -> bool:
        """Whether its looks are being answered."""

    def advise(self, stages: Stages, frame: Frame, settings: Settings) -> None:
        """After tracking, give the tracks any answers that have come, and ask for a look. Never waits."""
