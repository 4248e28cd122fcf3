"""A pipeline for a recording, with the recogniser if there is a model."""

from edge.pipeline.pipeline import Pipeline
from edge.settings.model import locate
from edge.settings.schema import Settings


def replay_pipeline(settings: Settings) -> Pipeline:
    """Each look is answered by the next frame, so a replay decides the same on any machine."""
    pipeline = Pipeline(settings)
    if path := locate(settings):
        from edge.recognition.network import Network
        from edge.recognition.recogniser import Recogniser
        from edge.recognition.workers import at_once

        pipeline.consult(Recogniser(at_once(Network(path).detect)))
    return pipeline
