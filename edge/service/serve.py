"""Puts a daemon together, and runs it as a process: signals, reloading and a prompt exit."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NoReturn

from edge.errors import InputError
from edge.outputs.contract import Output
from edge.outputs.printer import Printer
from edge.runtime.footprint import share_one_heap
from edge.runtime.worker import Worker
from edge.service.changes import guard_pictures
from edge.service.daemon import Daemon
from edge.service.folder import Lock, check_move, check_new_id, left_behind, note_folder
from edge.service.handover import Handover
from edge.service.logs import calm_logging
from edge.service.recognition import open_adviser
from edge.service.steering import assemble
from edge.settings.catalog import secret_files
from edge.settings.load import read_layers
from edge.settings.remote import Stack
from edge.settings.schema import Settings

log = logging.getLogger(__name__)
LIVE_SECTIONS = {"detector", "occupancy", "zones", "lines", "ignore", "privacy", "presets", "pictures"}
"""A reload that changes any other section starts the daemon afresh, within the same process."""
SETTLE_S = 2
"""A file that changes or removes a privacy area counts once it has stayed the same for this long."""

_LOOKS = Worker("recognition", backlog=1)
"""One thread serves every daemon of this process in turn. It starts with the first look."""


def create_outputs(settings: Settings) -> list[Output]:
    """Each is imported only if it is in use."""
    outputs: list[Output] = []
    if "NOTIFY_SOCKET" in os.environ:
        from edge.service.systemd import supervised

        outputs += supervised()
    if settings.mqtt.broker:
        from edge.outputs.mqtt.output import MqttOutput

        outputs.append(MqttOutput(settings))
    else:
        outputs.append(Printer())
    recorder = None
    if settings.recording.enabled:
        from edge.outputs.recording.output import Recorder

        outputs.append(recorder := Recorder(settings))
    if settings.web.enabled:
        from edge.outputs.web.output import WebOutput

        outputs.append(WebOutput(settings, recorder))
    return outputs


def serve(config: Path | None, overrides: Sequence[str], *, stores: bool = True) -> NoReturn:
    """Run until SIGTERM, Ctrl-C or the end of a recording. SIGHUP reads the configuration again."""
    share_one_heap()
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")

    def read() -> Stack:
        local = Stack.local(read_layers(config, overrides))
        if not stores:
            return local
        check_new_id(local.settings)
        return guard_pictures(local)

    Service(read, config, stores).run()
    # Finalising Python is slow with numba loaded, and can crash if a thread is in a driver or the compiler.
    sys.stderr.flush()
    os._exit(0)


class Service:
    def __init__(self, read: Callable[[], Stack], config: Path | None, stores: bool) -> None:
        self._read, self._config, self._stores = read, config, stores
        self._local = read()
        self._lock = self._next_lock = Lock(_folder(self._local.settings)) if stores else None
        self._handover = Handover(left_behind(self._local.settings, config) if stores else None)
        self._daemon: Daemon | None = None
        self._again = self._wanted = True
        # The one queue that a signal handler may use.
        self._reloads: SimpleQueue[None] = SimpleQueue()
        self._assembled = threading.Event()

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._on_stop)
        signal.signal(signal.SIGINT, self._on_stop)
        signal.signal(signal.SIGHUP, lambda *_: self._reloads.put(None))
        threading.Thread(target=self._serve_reloads, name="reload", daemon=True).start()
        while self._again and self._wanted:
            self._again = False
            self._daemon = self._assemble(self._local)
            self._assembled.set()
            if self._wanted:
                self._daemon.run()
            if self._lock and self._lock is not self._next_lock:
                self._lock.release()
                self._lock = self._next_lock

    def _assemble(self, local: Stack) -> Daemon:
        settings = local.settings
        self._credentials = _credentials(settings)
        outputs = create_outputs(settings)
        calm_logging()
        folder = _folder(settings) if self._stores else None
        feed, head = self._feed, self._head = assemble(settings, folder)
        memory = folder and memory_file(settings, folder, feed.live)
        daemon = Daemon(
            local, feed, outputs, folder, memory, self._handover, head, open_adviser(settings, _LOOKS)
        )
        if folder:
            # Not before the new folder holds what was handed over.
            daemon.post(lambda: note_folder(settings, self._config))
        return daemon

    def _on_stop(self, *_: object) -> None:
        self._wanted = False
        if self._daemon:
            self._daemon.stop()

    def _serve_reloads(self) -> None:
        """One that is asked for between two daemons waits for the next."""
        while True:
            self._reloads.get()
            self._assembled.wait()
            while not self._reloads.empty():
                self._reloads.get()
            assert self._daemon
            self._reload(self._daemon)

    def _read_whole(self) -> Stack:
        """A file that is half written may be valid, and must not uncover an area."""
        before, local = self._local, self._read()
        while local != before and not self._local.settings.privacy.items() <= local.settings.privacy.items():
            time.sleep(SETTLE_S)
            before, local = local, self._read()
        _check_not_emptied(self._local, local)
        return local

    def _reload(self, daemon: Daemon) -> None:
        try:
            local = self._read_whole()
            old, new = self._local.settings, local.settings
            live = new.model_dump(exclude=LIVE_SECTIONS) == old.model_dump(exclude=LIVE_SECTIONS)
            if live and _credentials(new) == self._credentials:
                daemon.control.reload(local).result()
                self._local = local
                self._feed.retry()
                if self._head:
                    self._head.retry()
            else:
                _check_restart(old, new)
                self._prepare_move(_folder(new))
                self._local, self._again = local, True
                self._assembled.clear()
                daemon.stop()
            log.info("Reloaded the configuration")
        except InputError as error:
            log.error("Not reloaded; the old settings stay in force: %s", error)
        except Exception:
            log.exception("A reload failed")

    def _prepare_move(self, folder: Path) -> None:
        if self._lock and Path(os.path.realpath(folder)) != self._lock.folder:
            check_move(self._lock.folder, folder)
            self._next_lock = Lock(folder)


def _folder(settings: Settings) -> Path:
    return settings.state.folder(settings.device)


def _check_not_emptied(old: Stack, new: Stack) -> None:
    """Many programs save a file by emptying it first. Its privacy areas must not lapse in between."""
    had = {layer.name for layer in old.files if layer.tree}
    for layer in new.files:
        if layer.name in had and not layer.tree:
            raise InputError(f"{layer.name}: holds no settings; if that is meant, restart")


def _check_restart(old: Settings, new: Settings) -> None:
    """Raises the InputError that would otherwise end the process, once the old daemon has stopped."""
    create_outputs(new)
    assemble(new, None)[0].stop()
    if new.recognition.model:
        open_adviser(new, _LOOKS)
    if new.web.enabled:
        from edge.outputs.web.ports import listen

        # While the port is still our own, only the host can be tried.
        ours = old.web.enabled and old.web.port == new.web.port
        listen(new.web.host, 0 if ours else new.web.port).close()


def _credentials(settings: Settings) -> dict[str, tuple[int, int, int]]:
    """Tells whether a password file or a certificate was replaced, which changes no setting."""
    stamps = {}
    for path in secret_files(settings):
        with suppress(OSError, ValueError):
            if path.is_file():
                status = path.stat()
                stamps[str(path)] = status.st_ino, status.st_size, status.st_ctime_ns
    return stamps


def memory_file(settings: Settings, folder: Path, live: bool) -> Path | None:
    """A replay neither uses nor spoils a camera's memory. It has its own only in a directory given to it."""
    if live:
        return folder / "memory.npz"
    return folder / "replay-memory.npz" if settings.state.directory else None
