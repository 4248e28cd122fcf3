"""The rule for pictures from the past: one is shown only if every present privacy area was black in it,
and never while pictures are paused.

To black a new area out afterwards would need the old picture's place in today's scene, and that is not
known once the camera has been moved by hand or has measured its lens anew.
"""

import hashlib
from collections.abc import Callable

from edge.settings.schema import Settings

Covered = frozenset[str]


def covered(settings: Settings) -> Covered:
    """Identifies the privacy areas by their shapes, so that renaming one changes nothing."""
    shapes = (area.model_dump_json(exclude_defaults=True) for area in settings.privacy.values())
    return frozenset(hashlib.sha256(shape.encode()).hexdigest()[:16] for shape in shapes)


def follows_the_scene(settings: Settings) -> bool:
    """Whether a privacy area moves in the picture when the camera does."""
    return any(area.anchor == "scene" for area in settings.privacy.values())


def showing(settings: Settings) -> Callable[[Covered], bool]:
    """`may_show`, for asking about many pictures."""
    needed = covered(settings)
    return lambda made_with: not settings.pictures.paused and needed <= made_with


def may_show(made_with: Covered, settings: Settings) -> bool:
    return showing(settings)(made_with)
