"""Tries the camera and the broker as the daemon would. Each says what it found, or raises InputError."""

from itertools import islice

from edge.capture import open_source
from edge.capture.history import History
from edge.capture.pins import Pins
from edge.errors import InputError
from edge.install.service import Service
from edge.settings.schema import Settings

_FRAMES = 5


def try_camera(settings: Settings, service: Service | None) -> str:
    """This heeds the daemon's pinned certificate, but stores none: the folder may be another user's."""
    folder = (
        service.state if service and not settings.state.chosen else settings.state.folder(settings.device)
    )
    with open_source(settings.source, replay=True, history=History(Pins(folder))) as source:
        frames = [(frame.t, frame.y.shape) for frame in islice(source, _FRAMES)]
    if not frames:
        raise InputError(f"{source.name}: gave no picture")
    rows, columns = frames[-1][1]
    return f"{source.name} gives {columns}x{rows}"


def try_broker(settings: Settings) -> str:
    from edge.outputs.mqtt.rehearsal import rehearse

    return rehearse(settings)
