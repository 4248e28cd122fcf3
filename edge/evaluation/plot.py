"""A chart of accuracy against speed. matplotlib is the optional `plot` extra."""

from collections.abc import Mapping
from importlib.util import find_spec
from itertools import product
from typing import TYPE_CHECKING

from edge.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.transforms import Bbox

Points = Mapping[str, tuple[float, float]]
"""Each method's milliseconds a frame and F-measure."""

_SIDES = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1))
_DISTANCES_PT = (5, 14, 26, 40)
_DOT_PX = 7


def require_matplotlib() -> None:
    if not find_spec("matplotlib"):
        raise InputError("--plot needs matplotlib: install it, or edgewatch's `plot` extra")


def chart(points: Points, title: str) -> "Figure":
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter
    from matplotlib.transforms import Bbox

    figure = Figure(figsize=(8, 5), dpi=150, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.add_subplot(xscale="log", xlabel="CPU time a frame (ms)", ylabel="F-measure")
    axes.set_title(title, parse_math=False)
    axes.plot(*zip(*points.values(), strict=True), "o", color="#1f6fb2")
    axes.margins(0.15)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    # Labels are fitted in pixels, so the layout must be final first.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    taken = [Bbox([dot, dot]).padded(_DOT_PX) for dot in axes.transData.transform(list(points.values()))]
    for name, point in points.items():
        taken.append(_label(axes, name, point, taken))
    return figure


def _label(axes: "Axes", name: str, point: tuple[float, float], taken: "list[Bbox]") -> "Bbox":
    """Write the name in the nearest free place, with a line to its dot if that is far."""
    label = axes.annotate(name, point, xytext=(0, 0), textcoords="offset points", size=9)
    for distance, (x, y) in product(_DISTANCES_PT, _SIDES):
        offset = x * distance, y * distance
        label.set(position=offset, ha=("center", "left", "right")[x], va=("center", "bottom", "top")[y])
        box = label.get_window_extent()
        if not box.count_overlaps(taken):
            break
    if distance > _DISTANCES_PT[0]:
        line = {"arrowstyle": "-", "color": "grey", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 3}
        axes.annotate("", point, xytext=offset, textcoords="offset points", arrowprops=line)
    return box
