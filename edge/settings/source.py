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
        "A camera, a stream's address, a video file or a folder of frames. `auto` is the attached camera.",
        max_length=4096,
    )
    password_file: str = setting(
        "",
        "A file that holds the password of the user in `url`, or what stands for `{password}` there. "
        "By default, the systemd credential `source-password`.",
        path=True,
    )
    loop: bool = setting(False, "Play a file or folder again when it ends.")
    width: int = setting(640, "The width to ask of an attached camera.", unit="px", ge=MIN_SIDE, le=MAX_SIDE)
    height: int = setting(
        480,
        "The height to ask of a webcam. A CSI camera keeps its sensor's shape.",
        unit="px",
        ge=MIN_SIDE,
        le=MAX_SIDE,
    )
    fps: float | None = setting(
        None,
        "The frame rate to ask of an attached camera or one that gives single JPEGs (10 if unset), "
        "or that of a folder of frames (25).",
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
    rtsp_transport: Literal["tcp", "udp"] = setting(
        "tcp", "How RTSP video travels. UDP can lose packets, but is used if the camera declines TCP."
    )
    snapshot_width: int = setting(
        1280, "The width of a Pi camera's second stream, for pictures; 0 for none.", unit="px", ge=0, le=4096
    )
    focus_m: float | None = setting(
        None, "Fix the focus of a Pi camera that has a motor at this distance.", unit="m", ge=0.05, le=1000
    )
    autofocus: bool = setting(False, "Let a Pi camera keep focusing, unless `focus_m` is set.")
    exposure_ev: float = setting(0, "Brighten or darken a CSI camera's picture.", unit="stops", ge=-2, le=2)
    exposure_ms: float | None = setting(
        None, "Fix a CSI camera's exposure time. Automatic if unset.", unit="ms", ge=0.05, le=1000
    )
    gain: float | None = setting(None, "Fix a CSI camera's analogue gain. Automatic if unset.", ge=1, le=64)

    @field_validator("rotate")
    @classmethod
    def _quarter_turns(cls, rotate: int) -> int:
        if rotate not in (0, 90, 180, 270):
            raise ValueError("must be 0, 90, 180 or 270")
        return rotate
