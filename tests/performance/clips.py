"""The benchmark's videos, encoded as cameras do it: no B-frames, and a key frame every two seconds."""

from itertools import chain, cycle, islice
from pathlib import Path

import av
import numpy as np

from edge.capture.decoding import packet_of
from edge.capture.simulated import MIDDLE, Person, Scene, Turn
from edge.outputs.pictures.convert import to_bgr

VTEST = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
FPS = 10
ROOM = "one-by-one-person-detection.mp4 of Intel's sample-videos"
"""Six people come to a table in turn."""
_CIRCLES = [(60, 0)] * 6 + [(0, -30)] + [(-60, 0)] * 6 + [(0, 60)] + [(60, 0)] * 6 + [(0, -30)]
ALL_ROUND = [Turn(1 + 2 * n, yaw_deg=yaw, pitch_deg=pitch) for n, (yaw, pitch) in enumerate(_CIRCLES)]
"""A full circle on each of three levels, which fills the mosaic."""


def filmed(path):
    with av.open(f"file:{path}") as container:
        yield from container.decode(video=0)


def _looped(room, first, still, last):
    """Frames of the room from `first`, and then to and fro between `still` and `last` for ever."""
    pictures = [picture.to_ndarray(format="bgr24") for picture in islice(filmed(room), first, last)]
    stay = pictures[still - first :]
    return chain(pictures, cycle(stay[-2::-1] + stay[1:]))


def empty_room(room):
    for picture in _looped(room, 0, 0, 45):
        yield av.VideoFrame.from_ndarray(picture, "bgr24")


def two_people(room):
    """Two visits, side by side. Both people have arrived after 8 s."""
    for pair in zip(_looped(room, 205, 260, 400), _looped(room, 885, 960, 1140), strict=False):
        width = pair[0].shape[1]
        halves = [picture[:, width * 3 // 8 : width * 7 // 8] for picture in pair]
        yield av.VideoFrame.from_ndarray(np.hstack(halves), "bgr24")


def simulated(*parts, seconds, size=(640, 480)):
    for frame in Scene(*parts, seconds=seconds, width=size[0], height=size[1], fps=FPS):
        yield av.VideoFrame.from_ndarray(to_bgr(frame), "bgr24")


def tour(seconds, size=(640, 480)):
    """Looks 90° to each side, up and down, as someone passes, and is home again after 30 s."""
    turns = [(45, 0), (45, 0), (0, -15), (-60, 0), (-60, 0), (-60, 0), (0, 15), (45, 0), (45, 0)]
    parts = [Turn(3 + 3 * n, yaw_deg=yaw, pitch_deg=pitch) for n, (yaw, pitch) in enumerate(turns)]
    return simulated(Person(at=0.5).walk(MIDDLE).wait(22).leave(), *parts, seconds=seconds, size=size)


def encoded(path, pictures, *, size=(640, 480), fps=FPS, seconds=80):
    """Write the video, unless an earlier run has."""
    if path.exists():
        return path
    draft = path.with_stem("draft")
    with av.open(f"file:{draft}", "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "veryfast", "crf": "23"})
        encoder = stream.codec_context
        encoder.width, encoder.height = size
        encoder.pix_fmt = "yuv420p"
        encoder.gop_size, encoder.max_b_frames = 2 * fps, 0
        for number, picture in enumerate(islice(pictures, seconds * fps)):
            scaled = picture.reformat(*size, encoder.pix_fmt)
            scaled.pts, scaled.time_base, scaled.pict_type = number, 1 / encoder.framerate, 0
            container.mux(stream.encode(scaled))
        container.mux(stream.encode(None))
    return draft.rename(path)


def repeated(path, clip, frames):
    """The clip over and over, without encoding it again."""
    with av.open(f"file:{clip}") as source, av.open(f"file:{path}", "w") as target:
        packets = [packet for packet in source.demux(video=0) if packet.size]
        stream = target.add_stream_from_template(source.streams.video[0])
        for number, original in enumerate(islice(cycle(packets), frames)):
            packet = packet_of(bytes(original))
            packet.stream, packet.is_keyframe = stream, original.is_keyframe
            packet.time_base, packet.pts, packet.dts = (
                1 / source.streams.video[0].average_rate,
                number,
                number,
            )
            target.mux(packet)
    return path
