"""The daemon's recogniser, if there is a model."""

import logging

from edge.errors import InputError
from edge.pipeline.adviser import Adviser
from edge.runtime.worker import Worker
from edge.settings.model import locate, wanted
from edge.settings.schema import Settings

log = logging.getLogger(__name__)


def open_adviser(settings: Settings, worker: Worker) -> Adviser | None:
    """Raises InputError for a bad file that the settings name. A damaged download must not stop a sensor."""
    path = locate(settings)
    if path is None:
        if wanted(settings):
            log.info("No recognition model, so pets and cars count too. `edgewatch model fetch` gets it.")
        return None
    from edge.recognition.network import Network
    from edge.recognition.recogniser import Recogniser
    from edge.recognition.workers import apart

    try:
        return Recogniser(apart(Network(path).detect, worker))
    except InputError as error:
        if settings.recognition.model:
            raise
        log.warning("%s. Going on without it; `edgewatch model fetch` mends it.", error)
        return None
