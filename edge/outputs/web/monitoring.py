"""Health, and metrics in Prometheus's text format."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from aiohttp import web

from edge import __version__
from edge.outputs.web.site import SITE, Site

STUCK = "detection is stuck"
_FROM_STATUS = {
    "frames": ("frames_total", "Frames taken."),
    "skipped_frames": ("skipped_frames_total", "Frames that were due but came while the detector was busy."),
    "fps": ("frames_per_second", "Frames taken each second, lately."),
    "temperature_c": ("temperature_celsius", "The board's temperature."),
    "uptime_s": ("uptime_seconds", "Time since the start."),
}
_OF_ZONES = {
    "occupancy": ("zone_occupied", "Whether the zone is occupied."),
    "motion": ("zone_motion", "Whether something moves in the zone."),
    "count": ("zone_count", "How many are in the zone."),
    "animal": ("zone_animal", "Whether an animal is in the zone."),
    "vehicle": ("zone_vehicle", "Whether a vehicle is in the zone."),
    "visible": ("zone_visible", "Whether the zone is in view."),
    "available": ("zone_available", "Whether the zone's state is known."),
}
routes = web.RouteTableDef()


@routes.get("/health")
async def health(request: web.Request) -> web.Response:
    site = request.app[SITE]
    problem = _problem(site)
    body = {"ok": not problem, "camera": site.state.camera, "tracking": site.state.tracking}
    return web.json_response(body | ({"problem": problem} if problem else {}), status=503 if problem else 200)


@routes.get("/metrics")
async def metrics(request: web.Request) -> web.Response:
    text = "".join(_metrics(request.app[SITE]))
    return web.Response(text=text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})


def _problem(site: Site) -> str:
    if site.state.camera != "ok":
        return "the camera is lost" if site.state.camera else "starting"
    return STUCK if site.stuck else ""


def _metrics(site: Site) -> Iterator[str]:
    state = site.state
    yield _family("info", "The version.", {_labels(version=__version__): 1})
    yield _family("healthy", "Whether frames arrive and are analysed.", {"": not _problem(site)})
    yield _family("tracking_ok", "Whether the camera knows where it points.", {"": state.tracking == "ok"})
    yield _family("tamper", "Whether the lens is covered, blinded or blurred.", {"": state.tamper})
    yield _family("dark", "Whether it is too dark to see.", {"": state.dark})
    for field, (name, meaning) in _OF_ZONES.items():
        yield _family(
            name, meaning, {_labels(zone=key): getattr(one, field) for key, one in state.zones.items()}
        )
    counts = {_labels(type=kind, state=word): count for (kind, word), count in site.event_counts.items()}
    yield _family("events_total", "Events raised.", counts)
    for field, (name, meaning) in _FROM_STATUS.items():
        yield _family(name, meaning, {"": site.status.get(field)})
    yield _family("cpu_seconds_total", "CPU time used.", {"": time.process_time()})
    yield _family("viewers", "Open pages and streams.", {"": site.studio.viewers})
    yield _family("live_pictures_total", "Live pictures encoded.", {"": site.studio.encoded})
    if site.recorder:
        yield _family("clip_bytes", "What the clips take on disk.", {"": site.recorder.library.used_bytes})


def _family(name: str, meaning: str, samples: Mapping[str, Any]) -> str:
    name, kind = f"edgewatch_{name}", "counter" if name.endswith("_total") else "gauge"
    lines = [f"{name}{labels} {value:.12g}\n" for labels, value in samples.items() if value is not None]
    return f"# HELP {name} {meaning}\n# TYPE {name} {kind}\n{''.join(lines)}" if lines else ""


def _labels(**labels: str) -> str:
    # No name may hold a quote, a backslash or a line break, so none needs escaping.
    return "{" + ",".join(f'{name}="{value}"' for name, value in labels.items()) + "}"
