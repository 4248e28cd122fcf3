"""Waiting for a condition, with a deadline long enough for a loaded machine and a cold compiler cache."""

import time

PATIENCE_S = 180


def until(condition, what="a condition", timeout_s=PATIENCE_S):
    """Return the condition's first true value. `what` may be a function, called only on failure."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.01)
    return value
