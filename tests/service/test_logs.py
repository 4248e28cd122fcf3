import logging

from edge.service import logs


def test_repeats_are_withheld_and_counted_and_passwords_hidden(caplog, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(logs.time, "monotonic", lambda: now[0])
    caplog.handler.addFilter(calm := logs.Calm())
    for attempt in range(1001):
        now[0] = logs.QUIET_S if attempt == 1000 else 0
        logging.getLogger().warning("%d", attempt, exc_info=OSError("rtsp://me:hunter2@camera"))
    caplog.handler.removeFilter(calm)
    assert len(caplog.messages) == logs.BURST + 1
    assert caplog.messages[-1].endswith(f"({1000 - logs.BURST} more like this were not logged)")
    assert "@camera" in caplog.text
    assert "hunter2" not in caplog.text
