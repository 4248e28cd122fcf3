import pytest

from edge.outputs.mqtt import session
from tests.support.broker import Broker


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as running:
        yield running


@pytest.fixture(autouse=True)
def quick_rejoin(monkeypatch):
    monkeypatch.setattr(session, "REJOIN_S", 0.1)
