"""Settings of the camera or recording."""

from typing import Literal

from pydantic import field_validator

from edge.settings.declare import Section, setting

MIN_SIDE = 16
MAX_SIDE = 8192
"""The limits on a picture's width and height, in pixels."""


class Source(Section):
    url: str = setting(
        "auto",
        "`auto` for the attached camera, a device such as /dev/video0, an rtsp:// or http:// address, "
        "a video file, a folder of frames, or `simulated`.",
        max_length=4096,
    )
    loop: bool = setting(False, "Play a file or folder again when it ends.")
    width: int = setting(640, "The width to ask of an attached camera.", unit="px", ge=MIN_SIDE, le=MAX_SIDE)
    height: int = setting(
        480, "The height to ask of an attached camera.", unit="px", ge=MIN_SIDE, le=MAX_SIDE
    )
    fps: float | None = setting(
        None,
        "The frame rate to ask of an attached camera (10 if unset), or that of a folder of frames (25).",
        unit="fps",
        ge=0.001,
        le=1000,
    )
    rotate: int = setting(0, "Turn the picture clockwise by 0, 90, 180 or 270.", unit="°")
    flip_horizontal: bool = setting(False, "Swap left and right, after turning.")
    flip_vertical: bool = setting(False, "Swap top and bottom, after turning.")
    timeout_s: float = setting(
        5, "How long a camera or stream may send no picture before it is lost.", unit="s", ge=0.2, le=600
    )
    rtsp_transport: Literal["tcp", "udp"] = setting("tcp", "How RTSP video travels. UDP can lose packets.")

    @field_validator("rotate")
    @classmethod
    def _quarter_turns(cls, rotate: int) -> int:
        if rotate not in (0, 90, 180, 270):
            raise ValueError("must be 0, 90, 180 or 270")
        return rotate
