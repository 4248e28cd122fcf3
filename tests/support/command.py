"""The command in this process, which spares each test the start-up of numba."""

from click.testing import CliRunner

from edge.cli.main import edgewatch


def invoke(*arguments):
    """Return what it printed. A mistake in the input is raised as InputError."""
    result = CliRunner().invoke(edgewatch, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
