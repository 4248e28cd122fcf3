"""Sources of frames. Each kind is imported only when it is opened."""

import os
import re
import stat
from pathlib import Path
from urllib.parse import unquote

from edge.capture.csi import CSI_URL, find_csi_camera, open_csi
from edge.capture.history import History
from edge.capture.source import Source, SourceError
from edge.errors import InputError
from edge.runtime.redact import shown
from edge.settings.source import Source as SourceSettings

__all__ = ["Source", "SourceError", "open_source"]
_ADDRESS = re.compile(r"([^/]*@)?(\d+(\.\d+){3}|[\w.-]+\.(local|lan)|[\w.-]+:\d+)([:/]|$)")


def open_source(settings: SourceSettings, *, replay: bool = False, history: History | None = None) -> Source:
    """Open what `settings.url` names, or raise InputError. With `replay`, a recording plays once, flat out.

    This never waits for a camera: a live source connects, and may raise SourceError, once it is iterated.
    """
    url = find_csi_camera() or "auto" if settings.url == "auto" else settings.url
    history = history or History()
    if replay:
        settings = settings.model_copy(update={"loop": False})
    if url == "simulated":
        from edge.capture.simulated import Simulated

        return Simulated(settings, once=replay)
    if port := CSI_URL.fullmatch(url):
        return open_csi(port, settings)
    if url == "auto" or url.startswith(("/dev/video", "/dev/v4l/")):
        from edge.capture.webcam import Webcam

        return Webcam(None if url == "auto" else Path(url), settings, history)
    if url.startswith("file://"):
        url = unquote(url.removeprefix("file://"))
    elif "://" in url:
        from edge.capture.stream import Stream

        return Stream(settings, history)
    return _open_path(url, settings, replay, history)


def _open_path(name: str, settings: SourceSettings, replay: bool, history: History) -> Source:
    from edge.capture.folder import SUFFIXES, Folder
    from edge.capture.video import VideoFile
    from edge.capture.webcam import Webcam

    if not name:
        raise InputError("source.url is empty: name a camera, stream, file or folder")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    try:
        mode = path.stat().st_mode
    except (OSError, ValueError) as error:
        hint = "; a camera's address begins with rtsp:// or http://" if _ADDRESS.match(name) else ""
        raise InputError(f"{shown(name)}: {getattr(error, 'strerror', error)}{hint}") from None
    if stat.S_ISDIR(mode):
        return Folder(path, settings)
    if stat.S_ISCHR(mode):
        return Webcam(path, settings, history)
    if not stat.S_ISREG(mode):
        raise InputError(f"{name}: is a pipe or socket; save the video to a file, or serve it as a stream")
    if path.suffix.lower() in SUFFIXES:
        raise InputError(f"{name}: is a single picture; give a video, or the folder that holds the frames")
    return VideoFile(path, settings, threads=replay)
