"""The settings with which `analyze` replays a clip."""

from typing import Any

import tomlkit

from edge.outputs.shapes import keyed_for, outline_of
from edge.pantilt.mosaic.areas import AreaGeometry, on_picture
from edge.pantilt.pose.geometry import HOME, Lens
from edge.pantilt.view import View
from edge.settings.areas import Outline
from edge.settings.catalog import AREAS
from edge.settings.schema import Settings

FORMAT = 1
SECTIONS = {"detector", "occupancy", "pantilt", *AREAS}
"""What decides a replay. Nothing in these is secret, so a clip can be passed on with them."""


def replay_settings(name: str, settings: Settings, start: View) -> str:
    """As TOML. A replay takes its first frame for home, so the areas are given as seen from there."""
    tree = settings.model_dump(mode="json", include=SECTIONS, exclude_none=True)
    for kind in AREAS:
        for key, area in getattr(settings, kind).items():
            if start.pose is not HOME and not on_picture(area):
                tree[kind][key] |= keyed_for(kind, _seen_from(start, outline_of(area)))
    heading = f"# Format {FORMAT}. Replay with: edgewatch analyze {name}.mp4 --config {name}.toml\n\n"
    return heading + tomlkit.dumps({section: table for section, table in tree.items() if table})


def _seen_from(view: View, area: Outline) -> dict[str, Any]:
    lens, corners = view.geometry.lens, view.corners(area)
    if len(corners):
        try:
            return View(geometry=AreaGeometry(Lens.usual(lens.rows, lens.columns))).settings_for(corners)
        except ValueError:
            pass  # It reaches far out of sight, and so is placed like one that lies there.
    yaw, pitch = area.view[0] - view.yaw_deg, area.view[1] - view.pitch_deg
    return {"view": [round((yaw + 180) % 360 - 180, 2), round(max(-90, min(pitch, 90)), 2)]}
