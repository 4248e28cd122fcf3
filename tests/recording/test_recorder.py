"""The recording output, with its threads."""

import threading

import numpy as np

from edge.frame import Frame
from edge.outputs.contract import Moment
from edge.outputs.recording.output import Recorder
from edge.outputs.recording.writer import ClipWriter
from edge.pipeline.pipeline import Pipeline
from edge.service.handover import Handover
from edge.settings.load import load_settings
from tests.support.waiting import until


def test_a_clip_that_is_still_being_written_at_a_reload_is_listed_whole(tmp_path, monkeypatch):
    settings = load_settings(None, [f"state.directory={tmp_path}"])
    frame, may_write, write = (
        Frame(np.zeros((64, 96), np.uint8), None, None, 0),
        threading.Event(),
        ClipWriter.write,
    )
    monkeypatch.setattr(ClipWriter, "write", lambda *given: may_write.wait(30) and write(*given))
    old, new, handover = Recorder(settings), Recorder(settings), Handover()
    report = Pipeline(settings).process(frame)
    for t in range(6):
        old.frame(Moment(frame.at(t), report, settings))
    until(lambda: (latest := old._segmenter._latest) and latest.frame.t == 5)
    saved = old.save_last_minute()
    old.stop()
    handover.collect([old])
    handover.deliver([new])
    new.start(None)
    new.stop()
    may_write.set()
    name = saved.result(30)
    until(lambda: name in new.library.clips, timeout_s=30)
    assert new.library.clips[name].seconds == 6
