"""A simulated room with known truth, for the demo and for tests.

visitor = Person(at=2).walk(SOFA).sit(20).stir().leave()
scene = Scene(visitor, LightsOff(10, 15), Turn(18, yaw_deg=30), seconds=visitor.now + 15)
for frame in scene:
    truth = scene.mask(frame.t), scene.pose(frame.t)
"""

from edge.capture.simulated.actors import Person, Pet, Thing
from edge.capture.simulated.camera import Pose
from edge.capture.simulated.demo import Simulated, demo_scene
from edge.capture.simulated.head import DrivenHead, Motor, Shake, Turn
from edge.capture.simulated.lens import Blinded, Covered, Damage, Defocused, Insect, Rain
from edge.capture.simulated.lighting import Clouds, Darkness, Dusk, Headlights, Infrared, Lamp, LightsOff
from edge.capture.simulated.part import Part
from edge.capture.simulated.room import ARMCHAIR, DOOR, HALL, MIDDLE, NEAR, SHELVES, SOFA, WINDOW
from edge.capture.simulated.scene import Scene
from edge.capture.simulated.scenery import Balloon, Curtain, Fan, Furniture, Plant, Screen

__all__ = [
    "ARMCHAIR", "DOOR", "HALL", "MIDDLE", "NEAR", "SHELVES", "SOFA", "WINDOW",
    "Balloon", "Blinded", "Clouds", "Covered", "Curtain", "Damage", "Darkness", "Defocused", "DrivenHead",
    "Dusk", "Fan", "Furniture", "Headlights", "Infrared", "Insect", "Lamp", "LightsOff", "Motor", "Part",
    "Person", "Pet", "Plant", "Pose", "Rain", "Scene", "Screen", "Shake", "Simulated", "Thing", "Turn",
    "demo_scene",
]  # fmt: skip
