"""The installed systemd service: where its files are, how it is doing, and starting it."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from edge.errors import InputError
from edge.install import board
from edge.settings.load import SERVICE_FILE

USER = "edgewatch"
STATE = Path("/var/lib/edgewatch")
_INSTANCE = re.compile(r"[a-z0-9][a-z0-9_-]{0,15}")


@dataclass(frozen=True)
class Service:
    """The first camera's service or, with an instance's name, a further camera's."""

    instance: str | None = None

    def __post_init__(self) -> None:
        if self.instance is not None and (
            not _INSTANCE.fullmatch(self.instance) or self.instance == SERVICE_FILE.stem
        ):
            raise InputError(
                f"--instance: must be up to 16 small letters, digits, _ and -, and not '{SERVICE_FILE.stem}'"
            )

    @classmethod
    def of(cls, config: Path | None) -> "Service | None":
        """The service that reads this file."""
        if not config or config.absolute().parent != SERVICE_FILE.parent or config.suffix != ".toml":
            return None
        if config.name == SERVICE_FILE.name:
            return cls()
        return cls(config.stem) if _INSTANCE.fullmatch(config.stem) else None

    @property
    def unit(self) -> str:
        return f"edgewatch@{self.instance}.service" if self.instance else "edgewatch.service"

    @property
    def config(self) -> Path:
        return SERVICE_FILE.with_stem(self.instance) if self.instance else SERVICE_FILE

    @property
    def state(self) -> Path:
        return STATE / "cameras" / self.instance if self.instance else STATE

    def facts(self) -> dict[str, str]:
        """What systemd knows of the unit. Empty where systemd is not running."""
        wanted = "LoadState,ActiveState,UnitFileState,StatusText,NRestarts,Result"
        lines = board.output("systemctl", "show", f"--property={wanted}", self.unit).splitlines()
        return {name: value for name, _, value in (line.partition("=") for line in lines)}

    @property
    def installed(self) -> bool:
        return self.facts().get("LoadState") == "loaded"

    @property
    def running(self) -> bool:
        return self.facts().get("ActiveState") in ("active", "reloading")

    def start(self) -> None:
        """Start it afresh, now and at every boot. Returns once it is ready."""
        for verb in ("enable", "restart"):
            done = subprocess.run(["systemctl", verb, self.unit], capture_output=True, text=True)
            if done.returncode:
                log = board.output("journalctl", "--unit", self.unit, "--lines=8", "--output=cat")
                raise InputError(f"systemctl {verb} {self.unit} failed:\n{log or done.stderr.strip()}")


def locate(config: Path | None, instance: str | None) -> tuple[Path, Service | None]:
    """The file that `setup` writes, and the service that reads it, if one does."""
    if config and instance is not None:
        raise InputError("give --config or --instance, not both")
    service = Service.of(config) if config else Service(instance)
    if service and service.installed:
        return service.config, service
    if instance is not None:
        raise InputError("--instance: needs the service, which packaging/install sets up")
    return config or user_file(), None


def user_file() -> Path:
    """The file that `setup` writes where there is no service."""
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111 (never raises)
    return Path(home, "edgewatch", SERVICE_FILE.name)


def saved_file(config: Path | None, instance: str | None) -> Path | None:
    """The file that is named, or else the one that `setup` wrote, if it has run."""
    if config and instance is None:
        return config
    path, service = locate(config, instance)
    if not os.path.lexists(path):
        if instance:
            raise InputError(f"--instance: no camera called {instance} is set up")
        return None
    if service and os.geteuid() and not os.access(path, os.R_OK):
        raise InputError(f"{path} holds passwords, so reading it needs root: run this with sudo")
    return path


def command(name: str, service: Service | None) -> str:
    """What to type, so that advice about a further camera does not change the first."""
    if not service:
        return f"edgewatch {name}"
    return f"sudo edgewatch {name}" + (f" --instance {service.instance}" if service.instance else "")


def configured() -> list[Path]:
    return sorted(SERVICE_FILE.parent.glob("*.toml"))
