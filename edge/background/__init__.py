"""Background models, by name. A model's code is imported only when it is asked for."""

from __future__ import annotations

import difflib
import importlib
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from edge.errors import InputError

if TYPE_CHECKING:
    from edge.background.model import Model
    from edge.frame import Bytes

_MAKERS = {
    "hybrid": "hybrid:Hybrid",
    "sigma-delta": "sigma_delta:SigmaDelta",
    "vibe-reduced": "vibe:reduced",
    "vibe": "vibe:Vibe",
    "frame-difference": "classic.frame_difference:FrameDifference",
    "running-average": "classic.running_average:RunningAverage",
    "single-gaussian": "classic.single_gaussian:SingleGaussian",
    "kalman": "classic.kalman:Kalman",
    "gaussian-mixture": "classic.gaussian_mixture:GaussianMixture",
    "mog2": "classic.opencv:Mog2",
    "knn": "classic.opencv:Knn",
    "kde": "classic.kde:Kde",
    "sacon": "classic.sacon:Sacon",
    "w4": "classic.w4:W4",
    "lots": "classic.lots:Lots",
    "halevy": "classic.halevy:Halevy",
    "temporal-median": "classic.temporal_median:TemporalMedian",
    "wallflower": "classic.wallflower:Wallflower",
    "vote": "classic.vote:Vote",
    "convnet": "learned.network:convnet",
    "fgsegnet": "learned.network:fgsegnet",
    "bsuv-net": "learned.network:bsuv_net",
}
"""Where each method is, below this package. A maker's annotated keywords are the method's options."""

METHODS = tuple(_MAKERS)
LEARNED_METHODS = tuple(name for name, place in _MAKERS.items() if place.startswith("learned."))
"""The methods that cannot be made without the option `model`."""
UNTRAINED_METHODS = tuple(name for name in METHODS if name not in LEARNED_METHODS)
CORE_METHODS = ("hybrid", "sigma-delta", "vibe-reduced", "vibe")
"""The methods that are offered remotely, and that promise to hold a still person."""


def create_model(method: str, /, **options: Any) -> Model:
    """Raises InputError for an unknown method, or an unknown or out-of-range option."""
    import inspect

    import pydantic

    _require_known(method, METHODS, "method")
    module, name = _MAKERS[method].split(":")
    maker = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    declared = inspect.signature(maker, eval_str=True).parameters
    checked = {}
    for option, value in options.items():
        _require_known(option, declared, f"{method} option")
        try:
            checked[option] = pydantic.TypeAdapter(declared[option].annotation).validate_python(value)
        except pydantic.ValidationError as error:
            raise InputError(f"{method} option {option} = {value!r}: {error.errors()[0]['msg']}") from None
    model: Model = maker(**checked)
    return model


def create_refiner(name: str) -> Callable[[Bytes, Bytes], Bytes] | None:
    """What `detector.refine` names, compiled. It makes a better mask from a mask and its picture."""
    if name == "none":
        return None
    from edge.background import mrf

    mrf.warm_up()
    return mrf.refine


def _require_known(name: object, known: Collection[str], what: str) -> None:
    if name not in known:
        nearest = difflib.get_close_matches(str(name).lower(), known, n=1)
        hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
        raise InputError(f"unknown {what} {name!r}. {hint}The choices are: {', '.join(known) or 'none'}")
