"""What the daemon may not open. Root can open anything, so a try by `setup` or `doctor` would not tell."""

import grp
import os
import pwd
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from edge.install import board
from edge.install.service import USER, Service
from edge.settings.schema import Settings

Problems = Iterator[tuple[str, str]]
"""Each is what is wrong, and its remedy."""
_DEVICES = ("dev/video*", "dev/media*", "dev/v4l-subdev*", "dev/dma_heap/*", "dev/nvmap")
_HIDDEN = ("/home", "/root", "/tmp", "/var/tmp")
"""By the unit's ProtectHome= and PrivateTmp=."""


def user(service: Service | None) -> str:
    """The service's user or, without a service, whoever asks."""
    return USER if service else pwd.getpwuid(os.geteuid()).pw_name


def barred_devices(service: Service | None) -> Problems:
    may = service_may if service else os.access
    devices = [path for pattern in _DEVICES for path in sorted(board.ROOT.glob(pattern))]
    # Only a Pi's udev rules open the DMA heaps to the group, and only a Pi needs them.
    devices = [path for path in devices if path.parent.name != "dma_heap" or "Raspberry" in board.model()]
    if barred := [path for path in devices if not may(path, os.R_OK | os.W_OK)]:
        join = f"Run `sudo usermod -aG video {user(service)}`, and log in again."
        remedy = "A udev rule must give it to the group `video`, with mode 660." if service else join
        yield f"{user(service)} may not open {barred[0]}", remedy


def footage(source: str) -> list[Path]:
    """The source, if it is a file or a folder."""
    return [Path(source)] if source.startswith("/") and not source.startswith("/dev/") else []


def named_model(settings: Settings) -> list[Path]:
    recognition = settings.recognition
    return [Path(recognition.model)] if recognition.enabled and recognition.model else []


def named_network(settings: Settings) -> list[Path]:
    """That of a learned method."""
    return [Path(model)] if (model := settings.detector.options.get("model")) else []


def barred_files(service: Service, paths: Iterable[Path]) -> Problems:
    for path in paths:
        if any(map(path.is_relative_to, _HIDDEN)):
            yield f"the service's sandbox hides {path}", f"Move it to {service.config.parent}."
        elif path.exists() and not service_may(path, os.R_OK):
            yield f"{USER} may not read {path}", f"Run `sudo chgrp {USER} {path} && sudo chmod g+rX {path}`."


def service_may(path: Path, wanted: int) -> bool:
    account, status = pwd.getpwnam(USER), path.stat()
    groups = os.getgrouplist(USER, account.pw_gid)
    groups += [group.gr_gid for group in grp.getgrall() if group.gr_name == "video"]  # The unit adds it.
    shift = 6 if status.st_uid == account.pw_uid else 3 if status.st_gid in groups else 0
    return stat.S_IMODE(status.st_mode) >> shift & wanted == wanted
