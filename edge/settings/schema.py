"""All the settings, as one immutable tree."""

from pydantic import Field

from edge.settings.areas import MAX_AREAS, Area, Line, Zone
from edge.settings.declare import Section
from edge.settings.detection import Detector, Occupancy
from edge.settings.head import Head, Preset
from edge.settings.pantilt import PanTilt
from edge.settings.recognition import Recognition
from edge.settings.service import Device, Mqtt, State
from edge.settings.source import Source
from edge.settings.web import Pictures, Recording, Web


class Settings(Section):
    device: Device = Device()
    source: Source = Source()
    detector: Detector = Detector()
    occupancy: Occupancy = Occupancy()
    recognition: Recognition = Recognition()
    pantilt: PanTilt = PanTilt()
    head: Head = Head()
    presets: dict[str, Preset] = Field({}, max_length=MAX_AREAS)
    zones: dict[str, Zone] = Field({}, max_length=MAX_AREAS)
    lines: dict[str, Line] = Field({}, max_length=MAX_AREAS)
    ignore: dict[str, Area] = Field({}, max_length=MAX_AREAS)
    privacy: dict[str, Area] = Field({}, max_length=MAX_AREAS)
    mqtt: Mqtt = Mqtt()
    web: Web = Web()
    recording: Recording = Recording()
    pictures: Pictures = Pictures()
    state: State = State()
