"""What the page reads and changes. Changes go through the same parser and the same Control as MQTT's."""

import asyncio
from dataclasses import asdict
from typing import Annotated, Literal

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edge import __version__
from edge.errors import InputError
from edge.outputs.contract import Answer
from edge.outputs.mqtt.requests import COMMAND, CONFIG, parse
from edge.outputs.shapes import keyed_for
from edge.outputs.web.login import LOGIN
from edge.outputs.web.site import SITE
from edge.pantilt.mosaic.areas import on_picture
from edge.settings.areas import MAX_POINTS, Fraction
from edge.settings.catalog import ANY_NAME, NAMED, controls, declarations, public
from edge.settings.tree import Tree

routes = web.RouteTableDef()
_Position = Annotated[float, Field(ge=-1000, le=1000)]


class Drawing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["zones", "lines", "ignore", "privacy"]
    name: str
    sheet: str
    corners: list[tuple[_Position, _Position]] = Field(min_length=2, max_length=MAX_POINTS)
    fixed: bool = False
    """Anchor a new area to the picture."""


class Tap(BaseModel):
    sheet: str
    point: tuple[Fraction, Fraction]


@routes.get("/api/settings")
async def read_settings(request: web.Request) -> web.Response:
    site = request.app[SITE]
    offered = controls(site.settings)
    sections = {*NAMED, *(one.key[0] for one in offered)}
    shown = {name: table for name, table in public(site.settings).items() if name in sections}
    if "head" in shown:
        shown["head"] = {"mode": site.settings.head.mode}  # The rest is the device's own business.
    return web.json_response(
        {
            "name": site.settings.device.name or site.settings.device.id,
            "version": __version__,
            "turns": site.settings.pantilt.enabled,
            "settings": shown,
            "declarations": [asdict(one) for one in offered],
            "zone_switch": asdict(declarations()["zones", ANY_NAME, "enabled"]),
            "signed_in": LOGIN in request.app and request.app[LOGIN].has_session(request),
        }
    )


@routes.patch("/api/settings")
async def change_settings(request: web.Request) -> web.Response:
    change = parse(CONFIG, await request.read())
    if change.error:
        raise InputError(change.error)
    return await _answer(request.app[SITE].control.configure(change.patch, privacy=True))


@routes.post("/api/areas")
async def draw_area(request: web.Request) -> web.Response:
    """Add or reshape an area or a line, from corners in fractions of a picture that the page was sent."""
    site = request.app[SITE]
    try:
        drawing = Drawing.model_validate_json(await request.read())
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{str(first['loc'][0])[:80] if first['loc'] else 'the drawing'}: {first['msg']}"
        ) from None
    existing = getattr(site.settings, drawing.kind).get(drawing.name)
    shape: Tree
    if drawing.fixed or (existing and on_picture(existing)):
        shape = {"polygon": [[round(x, 4), round(y, 4)] for x, y in drawing.corners], "anchor": "picture"}
    else:
        shape = site.sheets.settings_for(drawing.sheet, drawing.corners)
    patch: Tree = {drawing.kind: {drawing.name: keyed_for(drawing.kind, shape)}}
    return await _answer(site.control.configure(patch, privacy=True))


@routes.post("/api/commands/{name}")
async def command(request: web.Request) -> web.Response:
    """`look` also takes a `point` in fractions of the picture that the page was sent as `sheet`."""
    site, asked = request.app[SITE], parse(COMMAND, await request.read())
    if asked.error:
        raise InputError(asked.error)
    arguments = asked.arguments
    if "sheet" in arguments:
        try:
            tap = Tap.model_validate(arguments)
        except ValidationError:
            raise InputError("a tap takes a sheet, and a point as [x, y] from 0 to 1") from None
        arguments = dict(
            zip(("yaw_deg", "pitch_deg"), site.sheets.bearing_of(tap.sheet, tap.point), strict=True)
        )
    return await _answer(site.control.command(request.match_info["name"], arguments))


@routes.get("/api/history")
async def history(request: web.Request) -> web.Response:
    site = request.app[SITE]
    pictured = sorted(site.history.events.thumbnails.shown(site.settings))
    return web.json_response(site.history.record().model_dump(mode="json") | {"pictured": pictured})


@routes.get("/api/events/{id}.jpg")
async def thumbnail(request: web.Request) -> web.Response:
    site = request.app[SITE]
    if not (jpeg := site.history.events.thumbnails.jpeg(request.match_info["id"], site.settings)):
        raise web.HTTPNotFound(text="this event has no thumbnail")
    return web.Response(body=jpeg, content_type="image/jpeg")


async def _answer(answer: Answer) -> web.Response:
    warning = await asyncio.wrap_future(answer)
    return web.json_response({"ok": True, **({"warning": warning} if warning else {})})
