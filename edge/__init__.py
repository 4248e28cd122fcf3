"""Turn a camera into an occupancy sensor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from edge.background import METHODS, create_model

if TYPE_CHECKING:
    from edge.background.detector import Detector

__all__ = ["METHODS", "create_detector"]
__version__ = "0.3.0"


def create_detector(method: str = "hybrid", **options: Any) -> Detector:
    """A background subtractor with `apply(image)` and `background()`. `method` is one of METHODS.

    Raises ValueError for an unknown method, or an unknown or out-of-range option.
    """
    from edge.background.detector import Detector

    return Detector(create_model(method, **options))
