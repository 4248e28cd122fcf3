"""New settings are on trial until they have survived a frame. If they fail, the old ones come back."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings


class _Trial(NamedTuple):
    old: Settings
    pipeline: Pipeline
    outcome: Future[None]
    until: float


class Trials:
    """Used from the loop's thread."""

    def __init__(self, settings: Settings, on_adopted: Callable[[Settings], None]) -> None:
        """`on_adopted` is given the old settings, once the new ones have passed."""
        self.settings = settings
        """Those that the pipeline has, on trial or not."""
        self._on_adopted = on_adopted
        self._trial: _Trial | None = None

    def begin(self, settings: Settings, pipeline: Pipeline, outcome: Future[None], until: float) -> None:
        """If no frame comes `until` then, they pass without one."""
        self._trial, self.settings = _Trial(self.settings, pipeline, outcome, until), settings
        try:
            pipeline.configure(settings)
        except Exception as error:
            self.fail(error)

    def fail(self, error: Exception) -> bool:
        """Returns whether there were settings on trial to blame."""
        trial, self._trial = self._trial, None
        if trial:
            self.settings = trial.old
            trial.pipeline.configure(trial.old)
            trial.outcome.set_exception(error)
        return bool(trial)

    def succeed(self) -> None:
        trial, self._trial = self._trial, None
        if trial:
            self._on_adopted(trial.old)
            trial.outcome.set_result(None)

    def tick(self, now: float) -> None:
        if self._trial and now > self._trial.until:
            self.succeed()
