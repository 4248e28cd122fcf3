"""Changes of settings, and commands. MQTT and the page share this one path, from any thread.

Requests are served in order on a thread of their own, which does the checking, compiling and writing.
The loop's thread only takes the finished settings.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Protocol, TypeVar

from edge.errors import InputError
from edge.outputs.contract import Answer
from edge.pipeline.pipeline import Pipeline
from edge.runtime.worker import Worker
from edge.service.kernels import warm_up
from edge.service.ledger import Ledger
from edge.settings.remote import Stack
from edge.settings.schema import Settings
from edge.settings.tree import Tree, difference, dotted, leaves

log = logging.getLogger(__name__)
T = TypeVar("T")
MAX_WAITING = 64
REST, LONGEST_REST_S = 4, 0.25
"""After a request, the thread rests this many times as long as it computed, so a flood costs no frames."""
COMMANDS: dict[str, Callable[[Pipeline], None]] = {
    "relearn": lambda pipeline: pipeline.relearn(),
    "clear": lambda pipeline: pipeline.clear(),
}
HEAD_COMMANDS = ("look", "sweep", "stop")


def is_tuning(old: Settings, new: Settings) -> bool:
    """Whether only bounded numbers and switches differ. Those need no trial, which keeps a slider quick."""
    detector = old.detector.model_copy(update={"enabled": new.detector.enabled})
    # The end of a pause waits for a frame, so that there is a picture by the time it is answered.
    pictures = new.pictures if new.pictures.paused else old.pictures
    tuned = {"occupancy": new.occupancy, "pictures": pictures, "detector": detector}
    return old.model_copy(update=tuned) == new


class Loop(Protocol):
    @property
    def seeing(self) -> bool: ...

    def call(self, function: Callable[[Pipeline], T]) -> Future[T]: ...

    def adopt(self, settings: Settings) -> Future[None]: ...

    def confirm_zones(self) -> Future[None]: ...

    def steer(self, name: str, arguments: Tree) -> Answer: ...


class Control:
    def __init__(self, loop: Loop, local: Stack, ledger: Ledger) -> None:
        self._loop, self._ledger = loop, ledger
        self._worker = Worker("control", backlog=MAX_WAITING)
        self._room = threading.Semaphore(MAX_WAITING - 2)
        self._stack = local.restored(ledger.records)
        # First in the queue, so that no request is served before there is a pipeline.
        self._go = threading.Event()
        self._prepared = self._submit(self._prepare)

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        return self._stack.settings

    def configure(self, patch: Tree, *, privacy: bool = False) -> Answer:
        """Apply a JSON merge patch, whole or not at all. Only the page may pass `privacy`."""
        return self._submit(lambda: self._change(self._stack.patched(patch, privacy=privacy)))

    def command(self, name: str, arguments: Tree | None = None) -> Answer:
        """Run `reset_tuning`, `confirm_zones`, or one of COMMANDS or HEAD_COMMANDS."""
        if name not in HEAD_COMMANDS:
            return self._submit(partial(self._command, name, arguments or {}))
        # These wait for no other request, and none waits for the head to arrive.
        answer = self._loop.steer(name, arguments or {})
        return (
            self.configure({"head": {"mode": "still"}})
            if name == "stop" and self.settings.head.driven
            else answer
        )

    def call(self, function: Callable[[Pipeline], T]) -> Future[T]:
        """Run a quick function on the pipeline's thread, between two frames."""
        return self._loop.call(function)

    def reload(self, local: Stack) -> Answer:
        """Take newly read files, and keep the remote changes that they do not overrule."""
        return self._submit(lambda: self._change(local.restored(self._stack.records())))

    def prepare(self) -> Answer:
        """Load the kernels. Remote changes with which that fails are dropped, so no start can loop."""
        self._go.set()
        return self._prepared

    def store_soon(self) -> None:
        if self._ledger.behind:
            self._submit(self._store)

    def stop(self) -> None:
        self._worker.stop(timeout_s=0.2)
        self._ledger.close()

    def _submit(self, request: Callable[[], str]) -> Answer:
        answer: Answer = Future()
        answer.set_running_or_notify_cancel()
        if self._room.acquire(blocking=False):
            self._worker.submit(partial(self._serve, request, answer))
        else:
            answer.set_exception(InputError("too many requests are waiting; try again in a moment"))
        return answer

    def _serve(self, request: Callable[[], str], answer: Answer) -> None:
        began = time.thread_time()
        try:
            answer.set_result(request())
        except InputError as error:
            answer.set_exception(error)
        except Exception as error:
            log.exception("A request failed")
            answer.set_exception(InputError(f"the request failed: {error}"))
        finally:
            self._room.release()
        time.sleep(min(REST * (time.thread_time() - began), LONGEST_REST_S))

    def _prepare(self) -> str:
        self._go.wait()
        try:
            warm_up(self.settings)
        except Exception as error:
            if not self._stack.changes:
                raise
            log.warning("The remote tuning does not work and is dropped: %s", error)
            self._stack = self._stack.without_tuning()
            warm_up(self.settings)
        return self._store()

    def _command(self, name: str, arguments: Tree) -> str:
        if name == "reset_tuning":
            return self._change(self._stack.without_tuning(arguments.get("zone")))
        if name == "confirm_zones":
            self._loop.confirm_zones().result()
        elif name in COMMANDS:
            self.call(COMMANDS[name]).result()
        else:
            known = ", ".join([*COMMANDS, *HEAD_COMMANDS, "confirm_zones", "reset_tuning", "snapshot"])
            raise InputError(f"unknown command {name[:80]!r}; the commands are {known}")
        log.info("Command: %s", name)
        return ""

    def _change(self, stack: Stack) -> str:
        old, new = self.settings, stack.settings
        if new != old:
            changed = difference(old.model_dump(), new.model_dump())
            keys = ", ".join(dict.fromkeys(dotted(key[:2]) for key, _ in leaves(changed)))
            try:
                self._rehearse(old, new)
                self._loop.adopt(new).result()
            except Exception as error:
                log.exception("A change of %s failed", keys)
                raise InputError(f"{keys}: does not work on this device: {error}") from None
            log.info("Changed %s", keys)
        self._stack = stack
        return self._store()

    def _rehearse(self, old: Settings, new: Settings) -> None:
        # New areas need no kernels, and the next frame tries them, if there is a camera.
        if is_tuning(old, new) or (new.detector == old.detector and self._loop.seeing):
            return
        try:
            warm_up(new)
        except InputError:
            # The model's file has gone, but the model is loaded. That must not keep a privacy area out.
            if not new.detector.same_model(old.detector):
                raise

    def _store(self) -> str:
        self._ledger.note_records(self._stack.records())
        return self._ledger.store()
