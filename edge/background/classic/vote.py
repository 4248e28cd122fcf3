"""The pixel-wise majority of other methods (Wang et al. 2014).

Each voter learns alone, from its own mask. A tie is background. The background picture is the median of
the voters' pictures.
"""

from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from edge.background import create_model
from edge.background.classic.averages import exceeds
from edge.background.stacks import middle
from edge.errors import InputError
from edge.frame import Bytes
from edge.kernels.planes import Planes


class Vote:
    def __init__(
        self,
        methods: Annotated[tuple[str, ...], Field(min_length=2, max_length=19)] = (
            "single-gaussian",
            "gaussian-mixture",
            "kde",
        ),
        options: dict[str, dict[str, Any]] | None = None,
    ) -> None:
        """`options` holds the voters' own, by method."""
        options = options or {}
        if "vote" in methods:
            raise InputError("vote option methods cannot include vote itself")
        if strays := [method for method in options if method not in methods]:
            raise InputError(f"vote has options for {strays[0]!r}, but its methods are {', '.join(methods)}")
        self._voters = [create_model(method, **options.get(method, {})) for method in methods]
        self.channels = max(voter.channels for voter in self._voters)
        self.planes = tuple(
            replace(plane, name=f"{number} {plane.name}")
            for number, voter in enumerate(self._voters)
            for plane in voter.planes
        )
        self.private_bytes_per_pixel = sum(getattr(v, "private_bytes_per_pixel", 0) for v in self._voters)
        ends = accumulate((len(voter.planes) for voter in self._voters), initial=0)
        self._own = [(voter, slice(*span)) for voter, span in zip(self._voters, pairwise(ends), strict=True)]

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        for voter, own in self._own:
            voter.seed(state[own], picture[: voter.channels], where)

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        votes = np.zeros_like(mask)
        for voter, own in self._own:
            voter.step(state[own], picture[: voter.channels], hold, steps, mask)
            votes += mask & 1
        exceeds(votes, len(self._voters) // 2, mask)

    def background(self, state: Planes) -> Bytes:
        pictures = [voter.background(state[own]) for voter, own in self._own]
        return np.vstack(
            [middle(np.stack([p[c] for p in pictures if c < len(p)])) for c in range(self.channels)]
        )
