"""The source `simulated`: a minute in the room, over and over."""

from dataclasses import replace
from itertools import count

from edge.capture.simulated.actors import Person
from edge.capture.simulated.camera import Pose
from edge.capture.simulated.head import DrivenHead, Turn
from edge.capture.simulated.lighting import Lamp, LightsOff
from edge.capture.simulated.room import ARMCHAIR, SOFA, WINDOW
from edge.capture.simulated.scene import Scene
from edge.capture.source import CAMERA_FPS, LazyFrames, Recording
from edge.frame import Frame
from edge.settings.source import Source as SourceSettings


def demo_scene(width: int = 640, height: int = 480, fps: float = CAMERA_FPS) -> Scene:
    """Someone sits still through a change of light and a pan, and leaves. Both recur in the empty room."""
    return Scene(
        Person(at=0.5).walk(SOFA).sit(20).stir().wait(1).walk(WINDOW).wait(1).leave(),
        LightsOff(10, 15, level=0.45),
        Lamp(11.5, 16.5),
        Turn(18, yaw_deg=24),
        Turn(22, yaw_deg=-24),
        LightsOff(51, 54, level=0.45),
        Turn(56, yaw_deg=-40, seconds=3),
        Turn(60, yaw_deg=40, seconds=3),
        seconds=65,
        width=width,
        height=height,
        fps=fps,
    )


def steered_scene(width: int, height: int, fps: float) -> Scene:
    """As `demo_scene`, for a driven head: the visitor walks on out of the home view, and back."""
    visitor = (
        Person(at=0.5).walk(SOFA).sit(20).stir().wait(1).walk(WINDOW, ARMCHAIR).wait(4).walk(WINDOW).leave()
    )
    lights = LightsOff(10, 15, level=0.45), Lamp(11.5, 16.5), LightsOff(61, 64, level=0.45)
    return Scene(visitor, *lights, seconds=75, width=width, height=height, fps=fps)


class Simulated(Recording):
    fps: float

    def __init__(
        self,
        settings: SourceSettings,
        *,
        once: bool = False,
        scene: Scene | None = None,
        head: DrivenHead | None = None,
    ) -> None:
        super().__init__("simulated", settings)
        self._head, script = head, steered_scene if head else demo_scene
        self._scene = scene or script(settings.width, settings.height, settings.fps or CAMERA_FPS)
        self.fps = self._scene.fps
        self._once = once
        self.duration_s = self._scene.seconds

    def _play(self) -> LazyFrames:
        for index in count():
            if self._once and index / self.fps >= self._scene.seconds:
                return
            yield index / self.fps, self._decode

    def _decode(self, t: float) -> Frame:
        pose = self._head.aim(t, Pose()) if self._head else None
        return replace(self._scene.frame(t % self._scene.seconds, pose), t=t)
