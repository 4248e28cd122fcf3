"""`python -m edge` is the `edgewatch` command."""

from edge.cli.main import main

main()
