import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_state(tmp_path_factory):
    """No test, nor any process that one starts, may find a model that the developer has fetched."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.delenv("STATE_DIRECTORY", raising=False)
        yield
