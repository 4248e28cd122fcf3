"""The volume: NAME.toml for each camera, and its state in cameras/NAME."""

import os
import pwd
import re
from pathlib import Path

from edge.errors import InputError
from edge.install.draft import Draft
from edge.install.service import USER

NAME = r"[a-z0-9][a-z0-9_-]{0,31}"
MAX_CAMERAS = 32


def configurations(volume: Path) -> list[Path]:
    files = sorted(volume.glob("[!.]*.toml"))
    if len(files) > MAX_CAMERAS:
        raise InputError(f"{volume}: one container takes at most {MAX_CAMERAS} cameras")
    for file in files:
        if not re.fullmatch(NAME, file.stem):
            raise InputError(f"{file}: a camera's name must be up to 32 small letters, digits, _ and -")
    return files


def state_of(name: str) -> Path:
    """Within the volume."""
    return Path("cameras", name)


def complete(config: Path) -> None:
    """Write the id and the state directory into a file that lacks them, so that every command knows them.

    Their defaults follow the host, and each new container is another host.
    """
    draft = Draft(config)
    wanted = {"device.id": config.stem, "state.directory": str(state_of(config.stem))}
    if missing := [key for key in wanted if not draft.get(key)]:
        for key in missing:
            draft.set(key, wanted[key])
        draft.save(None)


def give_up_root(volume: Path) -> None:
    """The Supervisor's volume belongs to root, so an add-on starts as root, and hands it over."""
    try:
        account = pwd.getpwnam(USER)
    except KeyError:
        return  # This is not the image, and root is the user's own choice.
    if os.geteuid():
        return
    for path in (volume, *volume.rglob("*")):
        if path.lstat().st_uid != account.pw_uid:
            os.lchown(path, account.pw_uid, account.pw_gid)
    os.setgroups([group for group in os.getgroups() if group])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.environ["HOME"] = account.pw_dir
