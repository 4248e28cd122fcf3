"""The home view, from which every area is measured, and whether the pictures can still be held against it.

Within one shape and orientation of picture, the pose tracker answers for that. A home view that does not
fit the pictures is parked until they fit again. Meanwhile, or if it is lost, the zones need checking.
A home view of another working size than the settings ask for is rescaled, once the camera has found it.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from edge.frame import Frame
from edge.kernels.reduce import Reducer, working_shape
from edge.light.health import Condition
from edge.pantilt.mosaic.areas import on_picture
from edge.pantilt.rescale import rescaled
from edge.pipeline.stages import MOSAIC, Memory, Stages
from edge.settings.schema import Settings

__all__ = ["Home", "Memory", "name_of"]

_LARGEST_SIDE = 4096
_SAME_PROPORTIONS = 0.01
_NAME, _ORIENTATION = f"{MOSAIC}name", "orientation"


def name_of(memory: Memory) -> int:
    """Tells one home view from another. It is 0 where a release before 0.3.0 stored it."""
    return int(memory[_NAME][0]) if _NAME in memory else 0


def _square_shape(frame: Frame) -> tuple[int, int]:
    """Pixels are made square by shrinking the side that has more detail."""
    (rows, columns), aspect = frame.y.shape, frame.pixel_aspect
    return round(rows / max(aspect, 1)), round(columns * min(aspect, 1))


def _alike(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return abs(shape[0] * other[1] / (shape[1] * other[0]) - 1) < _SAME_PROPORTIONS


@lru_cache(maxsize=1)
def _fitting_shape(present: tuple[int, int], square: tuple[int, int], longest: int) -> tuple[int, int]:
    """Any size that halving might have given will do, so that a change of stream keeps the occupants."""
    wanted, doubled = working_shape(*square, longest), (2 * present[0], 2 * present[1])
    too_large = working_shape(*present, longest) != present
    too_small = working_shape(*doubled, longest) == doubled and present[1] < wanted[1]
    if not (too_large or too_small):
        return present
    # The lens was measured in the present proportions.
    return wanted if _alike(present, wanted) else (round(present[0] * wanted[1] / present[1]) or 1, wanted[1])


def _placed_at_rest(stages: Stages, frame: Frame) -> bool:
    registered = stages.registered
    analysed = stages.scheduler.analysed_at == frame.t and stages.health.condition is Condition.CLEAR
    return bool(analysed and registered and registered.view.sure and not registered.speed)


class Home:
    def __init__(self, settings: Settings, build: Callable[[int, int], Stages]) -> None:
        self._settings, self._build = settings, build
        self.stages: Stages | None = None
        self._frame_shape: tuple[int, ...] = ()
        self._parked: Memory | None = None
        """The home view, while `stages` holds another. It is empty if the home view is lost."""
        self._recalled: Memory | None = None
        """What `stages` was made from, until the first frame."""
        self._last: Frame | None = None
        """The last frame, while `stages` waits to be rescaled."""
        self._elapsed_s = 0.0
        self._doubted = False

    @property
    def settled(self) -> bool:
        """False from `lose` or `doubt` until the zones are confirmed."""
        return self._parked != {} and not self._doubted

    @property
    def name(self) -> int | None:
        """That of the home view, or None while there is none."""
        if self._parked is not None:
            return name_of(self._parked) if self._parked else None
        return self.stages.registration.home_name if self.stages else None

    def expects(self, frame: Frame) -> bool:
        return frame.shape == self._frame_shape

    def stages_for(self, frame: Frame) -> Stages:
        """The stages that know this frame's ground, or else new ones."""
        if self.stages is None or not self.expects(frame):
            self._frame_shape = frame.shape
            self.stages, self._last = self._choose(frame), None
        self.stages = self._sized(self.stages, frame)
        registration, parked = self.stages.registration, self._parked is not None
        registration.adrift = parked or self._doubted
        registration.sealed = (parked and bool(self._settings.privacy)) or self._doubted
        return self.stages

    def configure(self, settings: Settings) -> None:
        old, self._settings = self._settings, settings
        drawn = set(settings.privacy.values()) - set(old.privacy.values())
        astray = (
            not all(map(on_picture, drawn)) and self.stages and not self.stages.registration.knows_place()
        )
        if drawn and (self._parked is not None or astray):
            # It was drawn on another view, so that even finding the home view would not place it.
            self.lose()
        elif old.privacy and not settings.privacy and not self.settled:
            self._parked, self._doubted = None, False
        elif self._parked and not self._has_areas:
            self._parked = None

    def lose(self) -> None:
        """The privacy areas were drawn on a view that is not known."""
        self._parked = {}

    def doubt(self) -> None:
        """The home view may be right, but the privacy areas may not be the ones that were drawn."""
        self._doubted = True

    def confirm(self) -> None:
        if self.stages:
            self.stages.registration.confirm(anew=self._parked is not None)
        self._parked, self._doubted = None, False

    def remember(self) -> Memory:
        if self._parked is not None:
            return dict(self._parked)
        return self.stages.remember() | self._orientation if self.stages else {}

    def landmarks(self) -> Memory:
        """The least of `remember` by which `recall` can find the privacy areas' ground again."""
        if self._parked == {} or not (stages := self._rebuilt(self._parked) if self._parked else self.stages):
            return {}
        mosaic = {MOSAIC + name: array for name, array in stages.registration.landmarks().items()}
        orientation = (self._parked or self._orientation)[_ORIENTATION]
        return mosaic and mosaic | {
            "shape": np.array(stages.shape),
            _ORIENTATION: orientation,
            "bare": np.array(1),
        }

    def recall(self, memory: Memory, elapsed_s: float) -> None:
        if not memory:
            return
        memory, self._elapsed_s = self._orientation | memory, elapsed_s
        stages = self._rebuilt(memory)
        if self._upright(memory):
            self.stages, self._recalled = stages, memory
        elif self._has_areas:
            self._parked = memory

    @property
    def _orientation(self) -> Memory:
        """A mirrored room can pass for the same one, so this is not left to matching."""
        source = self._settings.source
        turn = (source.rotate + 180 * source.flip_vertical) % 360
        return {_ORIENTATION: np.array([turn, source.flip_horizontal != source.flip_vertical])}

    def _upright(self, memory: Memory) -> bool:
        return np.array_equal(memory[_ORIENTATION], self._orientation[_ORIENTATION])

    @property
    def _has_areas(self) -> bool:
        settings = self._settings
        return bool(settings.privacy or settings.zones or settings.lines) or not all(
            map(on_picture, settings.ignore.values())
        )

    def _choose(self, frame: Frame) -> Stages:
        recalled, self._recalled = self._recalled, None
        if (
            self._parked
            and self._upright(self._parked)
            and self._fits(old := self._rebuilt(self._parked), frame)
        ):
            self._parked = None
            return old
        if self.stages and self._fits(self.stages, frame):
            return self.stages
        if self.stages and self._parked is None and self._has_areas:
            self._parked = recalled or self.remember()
        return self._build(*working_shape(*_square_shape(frame), self._settings.detector.working_size))

    def _sized(self, stages: Stages, frame: Frame) -> Stages:
        """These stages, or their bearings at the working size if the last frame bore the pose out."""
        shape = _fitting_shape(stages.shape, _square_shape(frame), self._settings.detector.working_size)
        last, self._last = self._last, None if shape == stages.shape else frame
        if not (last and self._last and _placed_at_rest(stages, last)):
            return stages
        if not (memory := stages.registration.remember()):
            return stages
        picture = Reducer(*shape)(last) if stages.registration.knows_place() else None
        stages, self._last = self._build(*shape), None
        stages.registration.recall(rescaled(memory, shape, picture))
        return stages

    def _fits(self, stages: Stages, frame: Frame) -> bool:
        """Other proportions will do if they only stretch the view."""
        # Releases before 0.3.0 took every pixel for a square, and their home views stay in those proportions.
        if _alike(stages.shape, frame.shape) or _alike(stages.shape, frame.y.shape):
            return True
        wanted = working_shape(*_square_shape(frame), self._settings.detector.working_size)
        return stages.shape == wanted or stages.registration.recognises(Reducer(*stages.shape)(frame))

    def _rebuilt(self, memory: Memory) -> Stages:
        """Raises ValueError if the memory is damaged."""
        try:
            rows, columns = map(int, memory["shape"])
            if not (0 < rows <= _LARGEST_SIDE and 0 < columns <= _LARGEST_SIDE):
                raise ValueError("the stored picture size is impossible")
            stages = self._build(rows, columns)
            if "bare" in memory:
                stages.registration.recall({n.removeprefix(MOSAIC): a for n, a in memory.items()})
            else:
                stages.recall(memory, self._elapsed_s)
        except (KeyError, TypeError) as error:
            raise ValueError(f"the stored scene is incomplete: {error}") from error
        return stages
