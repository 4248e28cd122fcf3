"""The picture that a clip shows of a frame, where it is not the camera's own video."""

import math

from edge.frame import Bytes
from edge.outputs.contract import Moment
from edge.outputs.pictures import make_picture, withheld_picture
from edge.settings.source import MIN_SIDE

LONGEST_SIDE = 640


def clip_picture(moment: Moment) -> Bytes:
    """Nothing is drawn on it, or a replay would detect the drawing."""
    rows, columns = moment.frame.shape
    # A narrow strip stays long, since no source may be thinner than MIN_SIDE, and a clip is one in a replay.
    width = min(columns, round(columns * LONGEST_SIDE / max(rows, columns)))
    width = max(width, math.ceil(columns * MIN_SIDE / min(rows, columns)))
    picture = make_picture(*moment, max_width=width, layers=())
    if picture is None:
        picture = withheld_picture(width, round(rows * width / columns))
    return picture[: picture.shape[0] & ~1, : picture.shape[1] & ~1]
