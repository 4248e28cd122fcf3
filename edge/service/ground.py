"""Takes a home view to the form in which it is stored with the privacy areas, and back."""

import base64
import io

from edge.pipeline.home import Home, Memory
from edge.service.changes import UNKNOWN, Ground
from edge.service.memory_format import read_memory, write_memory


def ground_of(home: Home) -> Ground:
    file = io.BytesIO()
    if landmarks := home.landmarks():
        write_memory(file, landmarks, None)
    name = UNKNOWN if home.name is None else home.name
    return Ground(home=name, confirmed=home.settled, landmarks=base64.b64encode(file.getvalue()).decode())


def landmarks_of(ground: Ground) -> Memory:
    return read_memory(io.BytesIO(base64.b64decode(ground.landmarks)))[0]
