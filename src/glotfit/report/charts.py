"""The report's charts, as inline SVG."""

import io
import re
import warnings
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "glotfit",
    "text.parse_math": False,  # a name with $ in it is no formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 11,
}
_COLOURS = {
    "baseline": "#6b7280",
    "multilingual": "#1d63b8",
    "monolingual": "#b45309",
    "blend": "#15803d",
}
Rows = list[dict[str, Any]]


def _svg(figure: Figure) -> Markup:
    text = io.StringIO()
    with warnings.catch_warnings(action="ignore"):  # the browser has glyphs that matplotlib lacks
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    svg = text.getvalue()
    return Markup(
        re.sub(
            r'<svg[^>]*?(viewBox="[^"]*")[^>]*>',
            r'<svg role="img" \1>',
            svg[svg.index("<svg") :],
            count=1,
        )
    )


def _axes(height: float = 3.2) -> tuple[Figure, Any]:
    figure = Figure((5.2, height), layout="constrained")
    return figure, figure.subplots()


def _short(name: str) -> str:
    return name if len(name) <= 28 else f"{name[:27]}…"


@matplotlib.rc_context(_STYLE)
def intervals(rows: Rows, metric: str) -> Markup:
    figure, axes = _axes(0.9 + 0.35 * len(rows))
    for place, row in enumerate(rows):
        axes.plot(row["interval"], [-place] * 2, color=_COLOURS[row["kind"]], linewidth=2)
        axes.plot(row["test"], -place, "o", color=_COLOURS[row["kind"]])
    axes.set_yticks([-place for place in range(len(rows))], [_short(row["name"]) for row in rows])
    axes.set(xlabel=f"{metric} on test", ylim=(0.5 - len(rows), 0.5))
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def trade_off(rows: Rows, key: str, title: str) -> Markup:
    figure, axes = _axes(3.2 + 0.2 * len(rows))
    for number, row in enumerate(rows):
        marker = "osD^vP*X"[number % 8]
        axes.plot(
            max(row[key], 0.01),
            row["test"],
            marker,
            color=_COLOURS[row["kind"]],
            label=row["name"][:50],
        )
    axes.set(xscale="log", xlabel=title, ylabel="test score")
    low, high = axes.get_xlim()
    axes.set_xlim(low / 3.2, high * 3.2)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside lower left", frameon=False, fontsize=9)
    return _svg(figure)


@matplotlib.rc_context(_STYLE)
def curves(series: dict[str, Rows], across: str) -> Markup:
    figure, axes = _axes()
    for name, points in series.items():
        axes.plot([p[across] for p in points], [p["dev"] for p in points], "o-", label=_short(name))
    axes.set(xlabel=across, ylabel="dev score")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend(frameon=False, fontsize=9)
    return _svg(figure)
