"""Settings that decide what counts as an occupant."""

from typing import Any, Literal

from pydantic import field_validator

from edge.background import METHODS
from edge.settings.declare import Section, setting

Mode = Literal["people", "motion", "objects"]
Label = Literal["person", "animal", "vehicle", "unknown"]


class Detector(Section):
    enabled: bool = setting(
        True, "Whether anything is detected. While off, every zone is unavailable.", remote=True
    )
    method: str = setting("hybrid", "The background model.", remote=True)
    options: dict[str, Any] = setting({}, "The method's own parameters, as `create_detector` takes them.")
    refine: Literal["none", "mrf"] = setting(
        "none", "`mrf` fits the mask to the picture's outlines, for several times the work."
    )
    max_fps: float = setting(
        10, "Frames taken from the source each second, at most.", unit="fps", ge=1, le=60
    )
    working_size: int = setting(
        400,
        "Frames are halved until their longer side is about this or less. "
        "Twice the size sees twice as far, for four times the work, if `min_size` is lowered too.",
        unit="px",
        ge=160,
        le=1024,
    )

    @field_validator("method")
    @classmethod
    def _known(cls, method: str) -> str:
        if method not in METHODS:
            raise ValueError(f"must be one of {', '.join(METHODS)}")
        return method

    def same_model(self, other: "Detector") -> bool:
        return (self.method, self.options) == (other.method, other.options)


class Occupancy(Section):
    """The rules of the zone `all`, and of every zone that does not set its own."""

    mode: Mode = setting(
        "people",
        "`people` holds someone who keeps still; `motion` lets go of whatever stops; "
        "`objects` holds a thing until it is taken away.",
        remote=True,
    )
    labels: tuple[Label, ...] = setting(
        (),
        "What counts, of `person`, `animal`, `vehicle` and `unknown`, where there is a recognition model. "
        "With none given, `people` takes whatever may be a person, and the other modes take anything.",
        remote=True,
        max_length=8,
    )
    sensitivity: int = setting(
        50, "Higher accepts fainter outlines and shorter movements.", remote=True, ge=0, le=100
    )
    min_size: float = setting(
        0.0015, "The smallest object that counts.", unit="of the picture", remote=True, ge=0, le=1
    )
    max_size: float = setting(
        1.0, "The largest object that counts.", unit="of the picture", remote=True, ge=0, le=1
    )
    confirm_after_s: float = setting(
        0.6, "How long something must be seen before it counts.", unit="s", remote=True, ge=0, le=600
    )
    clear_after_s: float = setting(
        10, "How long occupancy stays on after the last occupant left.", unit="s", remote=True, ge=0, le=86400
    )
    motion_clear_after_s: float = setting(
        3, "How long motion stays on after the last movement.", unit="s", remote=True, ge=0, le=3600
    )
    still_limit_s: float = setting(
        1800, "How long someone may be wholly still and count.", unit="s", remote=True, ge=1, le=86400
    )
    out_of_view_s: float = setting(
        600, "How long a zone out of view stays occupied.", unit="s", remote=True, ge=0, le=86400
    )
