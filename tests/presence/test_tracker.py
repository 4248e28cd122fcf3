from types import SimpleNamespace

import numpy as np

from edge.presence.blobs import Blob, Evidence
from edge.presence.boxes import Rect
from edge.presence.tracker import Tracker

BODY = Evidence(cells=60, fill=60 * 255, outline=30, new_outline=30, changed_edges=30)


def looking(*, away):
    return SimpleNamespace(seen=np.full((120, 160), 255 * (not away), np.uint8), view_area=120 * 160, speed=0)


def test_a_walker_who_was_in_pieces_as_the_camera_turned_away_is_known_again_by_any_piece():
    tracker = Tracker()
    track = tracker.start(Rect(40, 20, 64, 100))
    track.counted, track.lead = {"all"}, Rect(40, 20, 64, 50)
    tracker.update([], 0, 0.1, looking(away=True))
    legs = Blob(1, Rect(40, 60, 64, 100), BODY)
    tracker.update([legs], 0, 0.1, looking(away=False))
    assert (tracker.tracks, track.parts, track.missing_s) == ([track], [legs], 0)
