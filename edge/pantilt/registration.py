"""Places each frame in the mosaic, and keeps every stage's planes under it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from edge.frame import Bytes
from edge.kernels.planes import Plane, Planes
from edge.kernels.reduce import WIDEST
from edge.pantilt import memory as stored
from edge.pantilt.memory import Bearings, Memory
from edge.pantilt.mosaic.areas import AreaGeometry, interior, on_home_view, on_picture
from edge.pantilt.mosaic.projection import Flat
from edge.pantilt.mosaic.tiles import Array, Region
from edge.pantilt.mosaic.warp import Warp
from edge.pantilt.mosaic.window import MosaicWindow
from edge.pantilt.panorama import BLACK, Panorama, Piece
from edge.pantilt.pose.align import STRONG
from edge.pantilt.pose.commanded import Commanded
from edge.pantilt.pose.evidence import Stillness
from edge.pantilt.pose.geometry import HOME, Lens, Points, Pose
from edge.pantilt.pose.pyramid import ImagePyramid
from edge.pantilt.pose.tracker import PoseTracker
from edge.pantilt.registered import RegisteredFrame
from edge.pantilt.view import View, margin_px
from edge.settings.areas import Outline
from edge.settings.schema import Settings

__all__ = ["RegisteredFrame", "Registration", "warm_up"]

KEYS_SHARE = 0.35
"""The most of the memory that keyframes may take."""
FORMER_SHARE = 0.2
"""The most that the empty scene of a lost place may take. A larger one is learned again."""
FAINT_SLACK = 0.04
"""In widths of the picture, the turn that a very faint picture can hide."""
FIXED = "fixed"
"""Marks ground without keyframes, as releases before 0.3.0 stored it with following switched off."""
PAUSED = "paused"
"""Marks ground that has learned from frames of a pause."""
ALIKE = 16
"""The levels by which the empty scene may differ from the picture, and still show nothing else."""


class Registration:
    def __init__(self, settings: Settings, rows: int, columns: int) -> None:
        lens = Lens.usual(rows, columns)
        self._share_of_length = min(WIDEST * min(rows, columns) / max(rows, columns), 1)
        self._window = MosaicWindow(lens)
        self._tracker = PoseTracker(lens, 0, self._not_scenery)
        self._former: Bearings | None = None
        """What was given up when the camera was lost, until it is found or the zones are confirmed."""
        self._foreground: Bytes | None = None
        self._picture: Bytes | None = None
        self._view = View.at(self._window.geometry, HOME)
        self._scene_areas: list[Outline] = []
        self._edits = self._keys_seen = 0
        self._looking, self._was_resting, self._blurred = True, True, 0.0
        self._was_paused = False
        self.adrift = False
        """Set while the areas belong to a home view that this mosaic knows nothing of."""
        self.sealed = False
        """Set while no picture may leave, wherever the camera points."""
        self._private: tuple[Outline, ...] = tuple(settings.privacy.values())
        self.configure(settings)

    @property
    def version(self) -> int:
        """Changes when `remember` has something new: a keyframe, a confirmation, a privacy area."""
        return self._edits + self._tracker.changes

    @property
    def nbytes(self) -> int:
        """What counts towards `pantilt.memory_mb`."""
        former = self._former.nbytes if self._former else 0
        return self._window.mosaic.nbytes + self._tracker.keyframes.nbytes + former

    @property
    def wary(self) -> bool:
        """Whether every frame must be placed with care, lest a turn uncover a privacy area unnoticed."""
        return self._tracker.groping and self.guarded

    @property
    def guarded(self) -> bool:
        """Whether a privacy area sticks to the scene, so that hiding it depends on the pose."""
        return not all(map(on_picture, self._private))

    @property
    def _checking(self) -> bool:
        """With nothing fixed to the scene, a fresh start leaves nothing to check."""
        return self._former is not None and bool(self._scene_areas)

    @property
    def _astray(self) -> bool:
        """Whether the present view cannot be related to the one that the areas were drawn on."""
        return self._checking or self._tracker.lost

    @property
    def home_name(self) -> int | None:
        """The name of the map that the areas belong to, if it has begun."""
        bearings = self._bearings()
        return bearings.keyframes.name if bearings else None

    def configure(self, settings: Settings) -> None:
        """Take new zones, ignored areas and privacy areas."""
        if self._former and not self._scene_areas:
            # Whatever is drawn from now on is drawn on the new mosaic.
            self._former = None
            self._tracker.forget_former()
        self._zones = tuple(settings.zones.values())
        self._edits += self._private != tuple(settings.privacy.values())
        self._private = tuple(settings.privacy.values())
        areas = [*self._zones, *settings.ignore.values(), *self._private]
        areas += [line.outline for line in settings.lines.values()]
        self._scene_areas = [area for area in areas if not on_picture(area)]
        self._overlays = [area for area in areas if on_picture(area)]
        self._budget = int(settings.pantilt.memory_mb * 1e6)
        self._tracker.keyframes.allow(KEYS_SHARE * self._budget)
        self._enabled, self._tracker.paused = settings.pantilt.enabled, settings.pictures.paused
        self._was_paused |= settings.pictures.paused
        self._window.redraw()

    def expect(self, commanded: Commanded) -> None:
        self._tracker.commanded = commanded

    def declare(self, owner: str, planes: Sequence[Plane]) -> None:
        """Give `owner` zeroed planes over the whole mosaic, in place of any it had."""
        self._window.mosaic.declare(owner, planes)

    def planes(self, owner: str) -> Planes:
        """The owner's planes under the present window. Ask again after every `place`."""
        return self._window.mosaic.planes(owner)

    def place(
        self, picture: Bytes, t: float, foreground: Bytes | None, occupants: Points, raw: Bytes | None = None
    ) -> RegisteredFrame:
        """Find where a (3, rows, columns) picture looks, and move the window there.

        `foreground` is the last frame's mask, in its window. Ground at `occupants` is never given up.
        Where the picture was blended with an earlier one, `raw` is the frame itself, and gives the pose.
        """
        tracker, window = self._tracker, self._window
        # The caller's buffer will hold later frames, which the panorama must not show at this pose.
        self._picture, self._foreground = picture.copy() if raw is None else raw, foreground
        last_pose = tracker.pose
        # With following off, a head that is away from home is still followed back. At home, the picture
        # is checked only if a privacy area depends on it.
        away = tracker.pose is not HOME or self._former is not None
        tracker.follows, tracker.guarded = self._enabled or away, self.guarded
        self._looking = tracker.follows or tracker.guarded or tracker.restarting or not tracker.keyframes.keys
        tracker.update(self._picture if self._looking else None, t, closely=self.wary)
        if tracker.afresh:
            self._begin_again(last_pose)
        revised = self._follow(occupants)
        placed, lost = tracker.doubt is None or not tracker.follows, tracker.lost and tracker.follows
        placed &= not tracker.rough
        checking = self.adrift or self._astray
        view = self._look(sure=tracker.verified and not (checking or tracker.reckoned))
        warp = window.warp
        picture, seen = warp.to_window(picture)
        return RegisteredFrame(
            picture,
            seen if placed else np.zeros_like(seen),
            (warp.rect.left, warp.rect.top),
            view,
            warp.area * self._share_of_length,
            "lost" if lost and not self.adrift else "check_zones" if checking else "ok",
            tracker.speed,
            window.layout,
            revised,
            tracker.afresh,
            placed,
            not warp.identity,
        )

    def at_rest(self, luma: Bytes) -> bool:
        """Whether the quick check finds the camera where the last frame left it. Asking changes nothing."""
        return self._tracker.at_rest(luma)

    def cover(self, areas: Iterable[Outline], cell: int = 1) -> Bytes:
        """A mask of the window, one value for each cell, of the given areas."""
        return self._window.cover(areas, self._window.mosaic.rect, cell)

    def share_in_view(self, area: Outline) -> float:
        """How much of the area the present frame shows, from 0 to 1."""
        geometry, pose = self._window.geometry, self._window.warp.pose
        if on_picture(area) or (pose is HOME and on_home_view(area)):
            return 1.0
        return float(geometry.lens.contains(geometry.lens.positions(interior(geometry, area), pose)).mean())

    def to_view(self, plane: Bytes) -> Bytes:
        """Warp one (rows, columns) plane of the window back into the present view, interpolating."""
        return self._window.warp.to_view(plane)

    def to_fractions(self, positions: Points) -> Points:
        """Take mosaic positions to fractions of the present view."""
        warp = self._window.warp
        if not warp.identity:
            positions = warp.lens.positions(warp.projection.rays(positions), warp.pose)
        return positions / warp.lens.size

    def from_fractions(self, fractions: Points) -> Points:
        """Take fractions of the present view to mosaic positions."""
        warp = self._window.warp
        positions: Points = fractions * warp.lens.size
        return positions if warp.identity else warp.projection.positions(warp.lens.rays(positions, warp.pose))

    def to_window(self, positions: Points) -> Points:
        """Take mosaic positions to the window's pixels, the short way round a full turn."""
        rect, turn = self._window.mosaic.rect, self._window.projection.turn
        pixels = positions - np.array(rect[:2], np.float64)
        if turn:
            pixels[..., 0] -= np.round((pixels[..., 0] - rect.shape[1] / 2) / turn) * turn
        return pixels

    def confirm(self, *, anew: bool = False) -> None:
        """The zones are right as the camera now points. If they needed checking, this view becomes home."""
        tracker, lens = self._tracker, self._window.geometry.lens
        if not (anew or self._astray):
            return
        self._former = None
        tracker.forget_former()
        if tracker.lost or lens.gap(HOME, tracker.pose) > margin_px(lens, moved=True):
            tracker.reset()

    def panorama(self) -> Panorama:
        """The scene so far. While the zones need checking and privacy areas exist, it is black."""
        window, keyframes = self._window, self._tracker.keyframes
        pieces = [
            piece.black if key.withheld else piece
            for key, piece in zip(keyframes.keys, stored.pieces(keyframes, window.geometry), strict=True)
        ]
        if self._picture is not None and (self._view.sure or not pieces):
            pieces.append(
                Piece(np.maximum(self._picture[0], 1), self._picture[1:].copy(), self._view, weight=1e3)
            )
        if not pieces:
            raise ValueError("There is no panorama before the first picture.")
        if self.sealed or ((self._former or self._tracker.restarting) and self.guarded):
            pieces = [piece.black for piece in pieces]
        return Panorama.of(window.geometry, window.projection, pieces, self._private)

    def fit_to_show(self, scene: Bytes) -> Bytes:
        """The empty scene in the present view may hold someone who kept still during a pause.

        So once there has been one, it is black wherever the camera now shows something else.
        """
        if not self._was_paused or self._picture is None:
            return scene
        differences = scene.astype(np.int16) - self._picture
        unlike = np.abs([cv2.blur(plane, (5, 5)) for plane in differences]).max(axis=0) > ALIKE
        return np.where(cv2.dilate(unlike.astype(np.uint8), np.ones((9, 9), np.uint8)) > 0, BLACK, scene)

    def remember(self) -> Memory:
        """Copies of the geometry, the keyframes and the carried planes, with privacy areas blank.

        While the zones need checking, only what is needed to find the old place is kept.
        """
        window, bearings = self._window, self._bearings()
        if bearings is None or bearings is self._former:
            return stored.write_bearings(bearings, self._private) if bearings else {}
        lens, keys = window.geometry.lens, bearings.keyframes.keys
        margin = margin_px(lens, moved=len(keys) > 1) + max(key.blur for key in keys)
        margin += lens.columns * any(key.reckoned for key in keys)

        def hidden(rect: Region) -> Bytes:
            return window.cover(self._private, rect, margin=min(margin, lens.columns / 10))

        marks = {PAUSED: np.ones(1, np.uint8)} if self._was_paused else {}
        ground = stored.write_ground(window.mosaic, hidden) | marks
        return stored.write_bearings(bearings, self._private) | ground

    def landmarks(self) -> Memory:
        """As `remember`, but with no planes, and only the keyframes of home and of the privacy areas."""
        if not (bearings := self._bearings()):
            return {}
        keyframes = bearings.keyframes.around([HOME, *(Pose.facing(*area.view) for area in self._private)])
        return stored.write_bearings(replace(bearings, keyframes=keyframes, pose=HOME), self._private)

    def recognises(self, picture: Bytes) -> bool:
        """Whether a (3, rows, columns) picture shows, beyond doubt, just what the camera showed before."""
        return bool(self._tracker.keyframes.keys) and self._stillness(picture).witness[0] >= STRONG

    def knows_place(self) -> bool:
        """Whether what is drawn on the last picture lands on the ground that it shows."""
        if self._astray:
            return False
        return self._looking or self._picture is None or self._stillness(self._picture).upheld(None)

    def _stillness(self, picture: Bytes) -> Stillness:
        return Stillness(
            self._tracker.keyframes, ImagePyramid.of(picture[0]), self._tracker.pose, 0, True, False
        )

    def _bearings(self) -> Bearings | None:
        """Those of the place that the areas belong to."""
        window, tracker = self._window, self._tracker
        if self._checking:
            return self._former
        if tracker.restarting or not tracker.keyframes.keys:
            return None
        return Bearings(tracker.keyframes, window.geometry, window.projection, tracker.pose)

    def recall(self, memory: Mapping[str, Array]) -> None:
        """After `declare` and before the first frame, take what `remember` gave.

        Raises ValueError, and changes nothing, if it is damaged or of another picture size.
        """
        if not memory:
            return
        if FIXED in memory:
            stored.read_ground(memory, self._window.mosaic)
            return
        lens = self._window.geometry.lens
        bearings = stored.read_bearings(memory, lens.rows, lens.columns, self._tracker.keyframes.capacity)
        window = MosaicWindow(lens)
        window.mosaic, window.layout = self._window.mosaic, self._window.layout
        window.restart(bearings.geometry, bearings.projection, bearings.pose)
        stored.read_ground(memory, window.mosaic)
        self._window = window
        self._was_paused |= PAUSED in memory
        self._tracker.resume(bearings.keyframes, bearings.pose)

    def _begin_again(self, last_pose: Pose) -> None:
        """The tracker has started a new keyframe map, or found the former one."""
        tracker, window, former = self._tracker, self._window, self._former
        if former and tracker.keyframes is former.keyframes:
            self._former = None
            window.restart(former.geometry, former.projection, former.pose)
            stored.read_ground(former.ground, window.mosaic)
            return
        if tracker.former and not former:
            # Without the empty scene, whoever is there on the camera's return would be taken for part of it.
            scene = stored.write_ground(window.mosaic, lambda rect: window.cover((), rect))
            fits = sum(array.nbytes for array in scene.values()) <= FORMER_SHARE * self._budget
            self._former = Bearings(
                tracker.former, window.geometry, window.projection, last_pose, scene if fits else {}
            )
        window.restart(AreaGeometry(tracker.keyframes.lens), Flat(tracker.keyframes.lens), HOME)

    def _follow(self, occupants: Points) -> Callable[[Points], Points] | None:
        """Bring the ground into line with the tracker. Returns what `RegisteredFrame.revised` holds."""
        tracker, window, correction = self._tracker, self._window, self._tracker.correction
        changed = tracker.changes != self._keys_seen
        if tracker.pose is window.warp.pose and tracker.resting == self._was_resting and not changed:
            return None
        self._keys_seen, self._was_resting = tracker.changes, tracker.resting
        geometry = window.geometry.corrected(correction, self._scene_areas) if correction else window.geometry
        poses = [key.pose for key in tracker.keyframes.keys] if changed else []
        room = self._budget - (self.nbytes - window.mosaic.nbytes)
        if tracker.pose is not HOME and (changed or window.warp.identity):
            window.crop(tracker.keyframes.border())
        revision = window.revise(geometry, correction, [*poses, tracker.pose], room)
        window.aim(tracker.pose, resting=tracker.resting)
        if self._overlays:
            window.layout += 1
        if window.mosaic.nbytes > room:
            occupants = revision.forward(occupants) if revision else occupants
            # A little more than is needed, so that this is not done again in every frame.
            window.mosaic.trim(room - self._budget // 20, window.precious(self._zones, occupants))
        return revision.forward if revision else None

    def _look(self, *, sure: bool) -> View:
        tracker, geometry, last = self._tracker, self._window.geometry, self._view
        blur = tracker.speed + FAINT_SLACK * geometry.lens.columns * self.wary
        if (last.exact, last.geometry, last.sure, self._blurred) != (tracker.pose, geometry, sure, blur):
            self._view, self._blurred = View.at(geometry, tracker.pose, blur, sure=sure), blur
        if self._view.sealed != self.sealed:
            self._view = replace(self._view, sealed=self.sealed)
        return self._view

    def _not_scenery(self, pose: Pose) -> Bytes | None:
        """Overlays and the last foreground, in a picture taken at this pose."""
        warp, foreground = self._window.warp, self._foreground
        mask = View().cover(self._overlays, warp.lens.rows, warp.lens.columns) if self._overlays else None
        # A mask that is mostly foreground says more about the light, or the pose, than about people.
        if foreground is None or foreground.shape != warp.rect.shape or self._tracker.afresh:
            return mask
        if not 0 < cv2.countNonZero(foreground) < foreground.size / 2:
            return mask
        if pose is not warp.pose:
            warp = Warp(warp.projection, warp.lens, pose, warp.rect)
        people = warp.to_view(foreground)
        return people.copy() if mask is None else mask | people


def warm_up() -> None:
    """Compile, or load, the kernels that only a moving camera needs, before it moves."""
    scene = np.random.default_rng(0).integers(60, 200, (3, 16, 24), np.uint8).repeat(8, 1).repeat(8, 2)
    registration = Registration(Settings(), 128, 160)
    for number in range(2):
        registration.place(scene[..., 3 * number :][..., :160].copy(), number / 10, None, np.empty((0, 2)))
