"""Where the network runs: at once for a replay, which must be repeatable, and on a thread for a camera."""

from collections.abc import Callable
from concurrent.futures import Future

from edge.frame import Bytes
from edge.recognition.network import Detection
from edge.runtime.worker import Worker

Detect = Callable[[Bytes], list[Detection]]
Ask = Callable[[Bytes], Future[list[Detection]]]


def at_once(detect: Detect) -> Ask:
    def ask(picture: Bytes) -> Future[list[Detection]]:
        answer: Future[list[Detection]] = Future()
        _answer(detect, picture, answer)
        return answer

    return ask


def apart(detect: Detect, worker: Worker) -> Ask:
    def ask(picture: Bytes) -> Future[list[Detection]]:
        answer: Future[list[Detection]] = Future()
        worker.submit(lambda: _answer(detect, picture, answer))
        return answer

    return ask


def _answer(detect: Detect, picture: Bytes, answer: Future[list[Detection]]) -> None:
    try:
        answer.set_result(detect(picture))
    except Exception as error:
        answer.set_exception(error)
