import pytest

from edge.install import board


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """A machine with no service. Call it to add a file or, in bin/, a command that prints `text`."""
    root = tmp_path / "machine"
    monkeypatch.setattr(board, "ROOT", root)
    monkeypatch.setenv("PATH", str(root / "bin"), prepend=":")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))

    def put(path, text):
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\ncat <<END\n{text}\nEND\n" if path.startswith("bin/") else text)
        file.chmod(0o755)
        return file

    put("bin/systemctl", "LoadState=not-found")
    return put
