"""Writes frames to disk, as videos and as folders of pictures."""

from fractions import Fraction

import av
import cv2
import numpy as np

from edge.frame import Frame
from edge.outputs.pictures.convert import to_bgr

TICK = Fraction(1, 1000)


def chart(width=64, height=48):
    """A BGR picture whose quarters are white and black above, red and blue below."""
    picture = np.zeros((height, width, 3), np.uint8)
    picture[: height // 2, : width // 2] = 255
    picture[height // 2 :, : width // 2] = 0, 0, 255
    picture[height // 2 :, width // 2 :] = 255, 0, 0
    return picture


def quarters(picture):
    """The colour in the middle of each quarter of a Frame or a BGR picture, in reading order."""
    picture = to_bgr(picture) if isinstance(picture, Frame) else picture
    rows, columns = picture.shape[:2]
    return np.array([picture[rows * y // 4, columns * x // 4] for y in (1, 3) for x in (1, 3)], int)


def write_video(
    path,
    frames,
    fps=10,
    *,
    codec="libx264",
    pixels="yuv420p",
    times=None,
    muxer=None,
    preset="ultrafast",
    aspect=None,
):
    """`frames` are Frames or BGR pictures, of one size. `times` gives each its own time."""
    with av.open(f"file:{path}", "w", options=muxer or {}) as container:
        options = {"preset": preset, "crf": "16"} if codec == "libx264" else {}
        stream = container.add_stream(codec, fps, options)
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.time_base = pixels, TICK if times else Fraction(1, fps)
        if aspect:
            encoder.sample_aspect_ratio = aspect
        for index, frame in enumerate(frames):
            picture = av.VideoFrame.from_ndarray(
                to_bgr(frame) if isinstance(frame, Frame) else frame, "bgr24"
            )
            if not index:
                encoder.width, encoder.height = picture.width, picture.height
            picture.pts = round(times[index] / TICK) if times else index
            picture.time_base = encoder.time_base
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return path


def write_picture(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), picture)[1].tobytes())
    return path


def write_sequence(folder, scene, first=1, scored_from=None):
    """A simulated scene with its truth, in CDnet's layout."""
    for number, frame in enumerate(scene, first):
        write_picture(folder / "input" / f"in{number:06d}.jpg", to_bgr(frame))
        write_picture(folder / "groundtruth" / f"gt{number:06d}.png", scene.mask(frame.t))
    (folder / "temporalROI.txt").write_text(f"{scored_from or first} {number}\n")
    return folder


def zero_packets(path, numbers):
    """Damage these pictures of a MOV or MP4 file, where a packet's position is that of its data."""
    data = bytearray(path.read_bytes())
    with av.open(path) as container:
        packets = list(container.demux())
    for packet in (packets[number] for number in numbers):
        data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(data)
