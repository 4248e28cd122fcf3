"""Pictures for people to look at. Each is made by `make_picture`, which blacks out the privacy areas."""

from edge.outputs.pictures.compose import (
    LAYERS,
    PAUSED,
    is_withheld,
    make_picture,
    why_withheld,
    withheld_picture,
)
from edge.outputs.pictures.convert import encode_jpeg, frame_of

__all__ = [
    "LAYERS",
    "PAUSED",
    "encode_jpeg",
    "frame_of",
    "is_withheld",
    "make_picture",
    "why_withheld",
    "withheld_picture",
]
