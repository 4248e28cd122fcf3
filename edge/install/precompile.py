"""Compiles the kernels of the default settings and of each configured camera. The package runs this."""

import sys

from edge.errors import InputError
from edge.install.service import configured
from edge.pipeline.pipeline import warm_up
from edge.settings.load import load_settings


def main() -> None:
    for config in (None, *configured()):
        try:
            warm_up(load_settings(config, ()))
        except InputError as error:
            print(f"Warning: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
