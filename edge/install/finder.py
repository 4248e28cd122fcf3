"""The part of `edgewatch setup` that looks for cameras on the network."""

from urllib.parse import quote

import click

from edge.errors import InputError
from edge.install.discovery import Found, find_cameras
from edge.install.onvif import SCHEME

FIND = "find"


def list_cameras() -> list[Found]:
    click.echo("Looking for ONVIF cameras", err=True)
    if not (cameras := find_cameras()):
        raise InputError(
            "No camera answered. Turn ONVIF on in the camera or, if it is on another network, "
            f"name it as {SCHEME}user:password@host:port"
        )
    for number, camera in enumerate(cameras, 1):
        click.echo(f"{number:3}  {SCHEME}{camera.place:23}{camera.name}")
    return cameras


def choose_camera(*, asks_password: bool) -> str:
    """Its onvif:// address, with the login. Anything can answer a probe, so even a lone one is confirmed."""
    cameras = list_cameras()
    number = click.prompt("Which one", 1, type=click.IntRange(1, len(cameras)), err=True)
    login = quote(click.prompt("Its user name", "admin", err=True).strip(), safe="")
    if asks_password:
        password = click.prompt("Its password", "", hide_input=True, show_default=False, err=True)
        login += f":{quote(password, safe='')}"
    return f"{SCHEME}{login}@{cameras[number - 1].place}"
