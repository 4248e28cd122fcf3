"""What a daemon leaves to the next one, when a reload starts it afresh. None of it depends on the disk."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from edge.outputs.contract import Output
from edge.pipeline.pipeline import Memory
from edge.service.changes import Stored


@dataclass
class Handover:
    changes: Stored | None = None
    memories: dict[str, Memory] = field(default_factory=dict)
    """By the name of the file that each belongs in."""
    unsent: dict[type[Output], object] = field(default_factory=dict)

    def collect(self, outputs: Iterable[Output]) -> None:
        self.unsent |= {type(output): unsent for output in outputs if (unsent := output.unsent()) is not None}

    def deliver(self, outputs: Iterable[Output]) -> None:
        """What no output takes waits for a later reload."""
        for output in outputs:
            if type(output) in self.unsent:
                output.resume(self.unsent.pop(type(output)))
