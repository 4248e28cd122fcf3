"""What a recognition network has said of a track, look by look."""

from typing import NamedTuple

PERSON, ANIMAL, VEHICLE, UNKNOWN = "person", "animal", "vehicle", "unknown"
_LABELS = PERSON, ANIMAL, VEHICLE
NAMED = 0.25
"""The vote from which a track has a label."""


class Votes(NamedTuple):
    """Each from 0 to 1."""

    person: float = 0
    animal: float = 0
    vehicle: float = 0
    nobody: float = 0
    """It was plainly seen, and nothing was recognised."""
    awaited: bool = False
    """An answer is about to come."""

    @property
    def best(self) -> float:
        return max(self.person, self.animal, self.vehicle)

    @property
    def label(self) -> str:
        return _LABELS[self.index(self.best)] if self.best >= NAMED else UNKNOWN

    def recognised(self, label: str, strength: float) -> "Votes":
        person, animal, vehicle = (
            min(vote + strength, 1) if name == label else max(vote - strength / 2, 0)
            for name, vote in zip(_LABELS, self, strict=False)
        )
        return Votes(person, animal, vehicle)

    def shared(self) -> "Votes":
        """For each of two pieces: it keeps its label, but one look can change that."""
        return Votes(min(self.person, NAMED), min(self.animal, NAMED), min(self.vehicle, NAMED))

    def missed(self, strength: float, most: float) -> "Votes":
        """A person is worn down first. `most` is as far as this look can speak against one."""
        if self.person >= NAMED:
            return Votes(max(self.person - 1.5 * strength, 0), self.animal, self.vehicle)
        return Votes(*self[:3], max(min(self.nobody + strength, most), self.nobody))
