"""The plot of docs/benchmarks.md: what each contender keeps, against what it costs."""

from itertools import cycle
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter

from benchmarks.table import Table

_OURS = {"color": "#1f6fb2", "marker": "o", "linewidth": 2.5, "zorder": 3}
_PEER_COLOURS = ("#d1803a", "#5b9a68", "#9a6fb0", "#c45c66", "#7d848c")
_PEER_MARKERS = "s^Dvx"
_LABEL_LIFTS = (8, -16)
"""In points. Labels go above and below by turns, so that close ones do not overlap."""
_TICK_STEP = 0.2
_REPEATABLE = {"svg.hashsalt": "makeroom", "svg.fonttype": "none"}


def draw(table: Table, path: Path) -> None:
    figure = Figure(figsize=(8.5, 5), layout="constrained")
    axes, styles = figure.subplots(), cycle(zip(_PEER_COLOURS, _PEER_MARKERS, strict=True))
    for name, points in table.points.items():
        labels, bills, evidence = zip(*points, strict=True)
        if name == "makeroom":
            axes.plot(bills, evidence, label=name, **_OURS)
            for label, bill, found, lift in zip(labels, bills, evidence, cycle(_LABEL_LIFTS)):
                axes.annotate(
                    label, (bill, found), (0, lift), textcoords="offset points", ha="center", color=_OURS["color"]
                )
        else:
            colour, marker = next(styles)
            axes.plot(bills, evidence, label=name.replace("`", ""), color=colour, marker=marker, linewidth=1)
    axes.set_title(
        "BEAM 100K chats, compacted early (the peers at 8k and 32k)",
        loc="left",
        fontweight="bold",
    )
    axes.set(xlabel="The bill, over that of sending the whole history (log scale)", xscale="log")
    axes.set_xticks([], minor=True)
    axes.xaxis.set(major_locator=MultipleLocator(_TICK_STEP), major_formatter="{x:.1f}")
    axes.axvline(1, color="lightgrey", linestyle="--", zorder=0)
    axes.set(ylabel="Questions whose evidence is in the request", ylim=(-0.03, 1.08))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="center right", frameon=False)
    with matplotlib.rc_context(_REPEATABLE):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
