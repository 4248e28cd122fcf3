"""The questions of `edgewatch setup`. Each is asked on a terminal, unless a flag has answered it."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from edge.capture import open_source
from edge.capture.csi import CSI_URL
from edge.errors import InputError
from edge.install import access, board, onvif
from edge.install.draft import Draft
from edge.install.finder import FIND, choose_camera
from edge.install.head import check_head
from edge.install.service import Service, configured
from edge.install.trials import try_broker, try_camera
from edge.outputs.mqtt.topics import device_root
from edge.runtime.redact import redact, shown
from edge.settings.catalog import ADDRESSES, secret_files
from edge.settings.load import load_settings, parse_key, profiles
from edge.settings.names import default_id
from edge.settings.service import broker_address
from edge.settings.source import Source
from edge.settings.tree import Tree, find
from edge.settings.web import Web, is_loopback

NONE = "none"


class Wizard:
    def __init__(
        self, draft: Draft, given: Tree, service: Service | None, *, asks: bool, tries: bool
    ) -> None:
        self._draft, self._given, self._service = draft, dict(given), service
        self._asks, self._tries = asks, tries
        self._watched = draft.get("source") if service and service.running else False
        self._suggested = board.suggest_profile(str(draft.get("source.url") or "auto"))
        draft.update(given)

    def run(self) -> None:
        """Leave the draft valid, or raise InputError."""
        settings = self._draft.settings()
        self._require_access(
            [*secret_files(settings), *access.named_model(settings), *access.named_network(settings)]
        )
        self._own_identity()
        self._until_right(self._camera)
        self._until_right(self._head)
        self._until_right(lambda: self._ask("device.name", "A name for it, such as Living room"))
        self._until_right(self._broker)
        self._until_right(self._page)

    def _until_right(self, step: Callable[[], object]) -> None:
        while True:
            try:
                step()
                self._draft.settings()
                return
            except InputError as error:
                if not self._asks:
                    raise
                click.secho(redact(str(error)), fg="red", err=True)
                self._given.clear()  # A flag may be what is wrong.

    def _require_access(self, files: list[Path]) -> None:
        """Or else a service that works would be restarted into one that cannot start."""
        if self._service and self._tries:
            for problem, remedy in access.barred_files(self._service, files):
                raise InputError(f"{problem}. {remedy}")

    def _own_identity(self) -> None:
        """A further camera must not take the first one's topics or port."""
        if not self._service or not self._service.instance:
            return
        draft, taken = self._draft, {Web().port}
        for other in configured():
            with suppress(InputError):
                taken.add(load_settings(other, ()).web.port)
        if not draft.get("device.id"):
            draft.set("device.id", f"{default_id()}-{self._service.instance}")
        if not draft.get("web.port"):
            draft.set("web.port", min(set(range(Web().port, Web().port + len(taken) + 1)) - taken))

    def _camera(self) -> None:
        draft = self._draft
        source = self._name_camera()
        if source == "auto" and self._service and self._service.instance:
            raise InputError("--source: name the further camera, since `auto` is the first one's")
        if source not in ("auto", "simulated") and not CSI_URL.fullmatch(source) and os.path.lexists(source):
            draft.set("source.url", str(Path(source).absolute()))  # The service runs in another folder.
        if self._tries:
            # The service waits for a camera that is away, but cannot start on a name that means nothing.
            named = {"url": source, "password_file": draft.get("source.password_file") or ""}
            open_source(Source().model_copy(update=named)).close()
        self._require_access(access.footage(draft.get("source.url") or ""))
        # A profile that was picked for the last camera goes with it. One that somebody chose stays.
        profile = draft.get("device.profile")
        if not profile or (profile == self._suggested and not self._answered("device.profile")):
            self._suggested = board.suggest_profile(source)
            draft.set("device.profile", self._suggested)
        self._ask("device.profile", f"Profile ({', '.join(profiles())})")
        settings = draft.settings()
        click.echo(f"Profile: {settings.device.profile}")
        if self._tries and self._watched == draft.get("source"):
            click.echo("Camera: in use by the service")
        elif self._tries:
            try:
                click.echo(f"Camera: {try_camera(settings, self._service)}")
            except InputError as error:
                click.secho(f"Camera: {redact(str(error))}", fg="yellow", err=True)
                if self._asks and not click.confirm("Go on? The service will keep looking", True, err=True):
                    raise InputError("Choose the camera again.") from None

    def _name_camera(self) -> str:
        """Ask for the source. For an ONVIF camera, ask that in turn for its stream."""
        draft = self._draft
        question = (
            f"Camera (auto, picamera:1, /dev/video0, an rtsp:// address, or {FIND} to search the network)"
        )
        self._ask("source.url", question, "auto")
        source: str = draft.get("source.url") or "auto"
        password_file = draft.get("source.password_file") or ""
        if source == FIND and self._asks:
            source = choose_camera(asks_password=not password_file)
        if source.startswith(onvif.SCHEME):
            source = onvif.smallest_stream(
                Source().model_copy(update={"url": source, "password_file": password_file})
            )
            draft.set("source.url", source)
        return source

    def _head(self) -> None:
        draft = self._draft
        if draft.get("device.profile") == "pi-pantilt" and draft.get("head.driver") != "onvif":
            self._ask("head.driver", f"The head to drive (pimoroni, pca9685, pwm, or {NONE})", NONE)
        # I2C and PWM may need a reboot, so a problem is no reason to save nothing.
        for finding in check_head(self._service, draft.settings().head) if self._tries else ():
            line = redact(f"Head: {finding.detail}. {finding.remedy}".strip())
            click.secho(line, fg="yellow" if finding.remedy else None, err=bool(finding.remedy))

    def _broker(self) -> None:
        draft = self._draft
        self._ask("mqtt.broker", f"MQTT broker, such as homeassistant.local, or {NONE}", NONE, erasable=True)
        if not (broker := draft.settings().mqtt.broker):
            click.echo("Broker: none, so events are only logged")
            return
        address = broker_address(broker)
        if not address.username:
            self._ask("mqtt.username", f"Its user name, or {NONE}", NONE, erasable=True)
        if not address.username and draft.get("mqtt.username") == "":
            draft.set("mqtt.password", "")
        elif (address.username or draft.get("mqtt.username")) and not address.password.get_secret_value():
            self._ask_password("mqtt", "Its password")
        if self._tries:
            try:
                click.echo(f"Broker: {try_broker(draft.settings())}")
            except InputError as error:
                raise InputError(f"{error}. Nothing is saved yet; --no-check skips this test.") from None
        click.echo(f"Topics: {device_root(draft.settings().device.id)}#")

    def _page(self) -> None:
        draft = self._draft
        before = self._answered("web.password")
        typed = self._ask_password("web", "A password for the live page", confirm=True)
        if (before or typed) and draft.get("web.password"):
            if not self._answered("web.enabled"):
                draft.set("web.enabled", True)
            if not draft.get("web.host"):
                draft.set("web.host", "0.0.0.0")
        web = draft.settings().web
        if web.enabled:
            web.required_password()
        where = " (on this machine only)" if is_loopback(web.host) and not web.url else ""
        click.echo(f"Live page: {web.link()}{where}" if web.enabled else "Live page: off")

    def _answered(self, key: str) -> bool:
        return find(self._given, parse_key(key)) is not None

    def _ask(self, key: str, question: str, default: str = "", *, erasable: bool = False) -> None:
        if not self._asks or self._answered(key):
            return
        present = self._draft.get(key) or default
        offered = shown(present) if parse_key(key) in ADDRESSES else present
        answer = click.prompt(question, offered, show_default=bool(offered), err=True).strip()
        # An address is often pasted with the quotes that a shell or the file would need.
        if quoted := re.fullmatch(r"""(['"])([^'"]*)\1""", answer):
            answer = quoted[2]
        if answer != offered:
            self._draft.set(key, "" if erasable and answer.lower() == NONE else answer)

    def _ask_password(self, section: str, question: str, *, confirm: bool = False) -> bool:
        """Whether a new one was typed."""
        key = f"{section}.password"
        if not self._asks or self._answered(key) or self._draft.get(f"{key}_file"):
            return False
        question += " (Enter keeps the present one)" if self._draft.get(key) else " (Enter for none)"
        while password := click.prompt(question, "", hide_input=True, show_default=False, err=True):
            if not confirm or password == click.prompt("Once more", hide_input=True, err=True):
                self._draft.set(key, password)
                return True
            click.secho("The two differ.", fg="red", err=True)
        return False
