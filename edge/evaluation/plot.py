"""A chart of accuracy against speed. matplotlib is the optional `plot` extra."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from edge.errors import InputError
from edge.evaluation.accuracy import Result


def require_matplotlib() -> None:
    if not find_spec("matplotlib"):
        raise InputError("--plot needs matplotlib: install it, or edgewatch's `plot` extra")


def plot(results: Sequence[Result], path: Path, title: str) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    figure = Figure(figsize=(8, 5), dpi=150, layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="CPU time a frame (ms)", ylabel="F-measure")
    axes.set_title(title, parse_math=False)
    for result in results:
        point = result.ms_per_frame, result.overall["f_measure"] or 0
        axes.plot(*point, "o", color="#1f6fb2")
        axes.annotate(result.method, point, xytext=(0, 6), textcoords="offset points", ha="center", size=9)
    axes.margins(0.15)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
