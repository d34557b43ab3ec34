"""Drawing a comparison, and a map of words. It needs the `plot` extra."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fstlm.errors import FstlmError, check_choice, require_extra
from fstlm.files import StrPath, write_atomic
from fstlm.jit import Array
from fstlm.lm.eval.comparison import Comparison, Result

FORMATS = (".png", ".svg", ".pdf")

_MARKERS = "osD^vPX*<>"
_LONGEST_LABEL = 40
_RISES = sorted(range(-54, 55, 9), key=abs)
"""How many points above its own a word's label may stand, in order of preference."""


def check_plot(path: StrPath) -> None:
    """Refuse, before any long work, a picture that could not be drawn."""
    check_choice("picture format", Path(path).suffix.lower(), FORMATS)
    require_extra("matplotlib", "plot")


@contextmanager
def _figure(path: StrPath, height: float) -> Iterator[Any]:
    """A figure that is saved after the block."""
    check_plot(path)
    # Names are users' text, and a dollar sign in one must not start a formula.
    with require_extra("matplotlib", "plot").rc_context({"text.parse_math": False}):
        figure = require_extra("matplotlib.figure", "plot").Figure(
            figsize=(9, height), dpi=130, layout="constrained"
        )
        yield figure
        with write_atomic(path) as stream:
            figure.savefig(stream, format=Path(path).suffix[1:].lower())


def _short(text: str) -> str:
    text = "".join(c if c.isprintable() else "?" for c in text)
    return text if len(text) <= _LONGEST_LABEL else f"…{text[-_LONGEST_LABEL:]}"


def _label(row: Result) -> str:
    return _short(row.name) + ("" if row.normalized else " (not normalised)")


def _plain_log_axis(axis: Any) -> None:
    """Ticks as ordinary numbers, close enough together for a narrow range."""
    ticker = require_extra("matplotlib.ticker", "plot")
    low, high = axis.get_view_interval()
    if high < 4 * low:
        axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 1e3 * low else (1,)))
    axis.set_major_formatter(lambda value, _: f"{value:,.7g}")
    axis.set_minor_locator(ticker.NullLocator())
    axis.grid(color="0.9")


def _draw_table(axes: Any, rows: Sequence[Result]) -> None:
    """A line for each model, best at the top, with a mark for each order and its best figure."""
    best: dict[str, float] = {}
    for row in rows:
        best[_label(row)] = min(best.get(_label(row), math.inf), row.perplexity)
    labels = sorted(best, key=best.__getitem__)
    for index, order in enumerate(dict.fromkeys(row.order for row in rows)):
        shown = [row for row in rows if row.order == order and math.isfinite(row.perplexity)]
        axes.plot(
            [row.perplexity for row in shown],
            [labels.index(_label(row)) for row in shown],
            _MARKERS[index % len(_MARKERS)],
            color=str(0.65 - 0.65 * index / (index + 1)) if order else "black",
            fillstyle="none" if index % 2 else "full",
            label=f"order {order}" if order else "given",
        )
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xscale="log", xlabel="perplexity (lower is better)", ylim=(len(labels) - 0.5, -0.5))
    figures = [f"{best[name]:,.1f}" if math.isfinite(best[name]) else "infinite" for name in labels]
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(labels)), figures)
    right.set_ylabel("best")
    axes.set_title("Perplexity on the test text")
    axes.grid(axis="y", color="0.9")
    axes.legend(loc="best", ncols=2)
    _plain_log_axis(axes.xaxis)


def _draw_curve(axes: Any, rows: Sequence[Result]) -> None:
    """The legend runs from top to bottom as the lines end."""
    finite = [row for row in rows if math.isfinite(row.perplexity)]
    last = {_label(row): row.perplexity for row in finite}
    lines, labels = [], sorted(last, key=last.__getitem__, reverse=True)
    for index, label in enumerate(labels):
        points = [(row.words, row.perplexity) for row in finite if _label(row) == label]
        marker = _MARKERS[index % len(_MARKERS)]
        lines += axes.plot(*zip(*points, strict=True), marker=marker, markersize=4, linewidth=1.2)
    axes.set(xscale="log", yscale="log", xlabel="words of training text", ylabel="perplexity")
    axes.set_title(f"Learning curve at order {rows[0].order}")
    axes.legend(lines, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    _plain_log_axis(axes.xaxis)
    _plain_log_axis(axes.yaxis)


def plot_comparison(comparison: Comparison, path: StrPath) -> None:
    """Draw the table, and the learning curve if there is one, as .png, .svg or .pdf."""
    table, curve = comparison
    if not any(math.isfinite(row.perplexity) for row in table):
        raise FstlmError("every perplexity is infinite, so there is nothing to draw")
    has_curve = any(math.isfinite(row.perplexity) for row in curve)
    heights = [1.4 + 0.3 * len({row.name for row in table}), *[4.5] * has_curve]
    with _figure(path, sum(heights)) as figure:
        panels = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        _draw_table(panels[0].subplots(), table)
        if has_curve:
            _draw_curve(panels[1].subplots(), curve)


def plot_words(words: Sequence[str], points: Array, path: StrPath) -> None:
    """Draw words at points of shape (words, 2). A label moves aside if it would cover another."""
    with _figure(path, 7) as figure:
        axes = figure.subplots()
        axes.plot(*points.T, "o", markersize=3)
        axes.set(xticks=[], yticks=[], title="Word embeddings, on two principal components")
        axes.margins(0.1)
        figure.draw_without_rendering()
        taken: list[Any] = []
        for word, point in zip(words, points.tolist(), strict=True):
            label = axes.annotate(_short(word), point, (4, 0), textcoords="offset points", size=8)
            for rise in _RISES:
                label.xyann = (4, rise - 3)
                if not (box := label.get_window_extent()).count_overlaps(taken):
                    break
            taken.append(box)
            if rise:
                line = {"arrowstyle": "-", "color": "0.7", "shrinkA": 0, "shrinkB": 0}
                axes.annotate("", point, (4, rise), textcoords="offset points", arrowprops=line)
