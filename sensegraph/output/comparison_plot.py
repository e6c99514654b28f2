"""Plotting the result of `compare`: one panel for each word, with the share of each sense in each group."""

import math
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sensegraph.comparison.results import Comparison, WordComparison, select_main_senses
from sensegraph.errors import InputError
from sensegraph.utils.files import PathLike, write_atomically
from sensegraph.utils.text import replace_control_characters

#: The colours of Okabe and Ito, which colour-blind readers can distinguish. Markers do so in print.
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "osD^vP"
_MAX_COLUMN_COUNT = 3
_PANEL_WIDTH, _PANEL_HEIGHT = 3.9, 3.4
_MAX_LABEL_LENGTH = 48
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # A word or a group may contain dollar signs.
    "svg.fonttype": "none",
    "svg.hashsalt": "sensegraph",
    "pdf.fonttype": 42,  # Many publishers reject Type 3 fonts.
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def write_comparison_plot(comparison: Comparison, path: PathLike, max_word_count: int) -> None:
    """Write the figure of the first words atomically, in the format that the suffix of `path` specifies."""
    if not (words := comparison[:max_word_count]):
        raise InputError(
            f"Cannot write {path}: no word has enough data to be plotted. Name words, or use fewer groups."
        )
    row_count = math.ceil(len(words) / _MAX_COLUMN_COUNT)
    column_count = math.ceil(len(words) / row_count)
    width = max(_PANEL_WIDTH, 0.45 * len(comparison.groups), 5.5 / column_count)
    with mpl.rc_context(_STYLE):
        figure = Figure((width * column_count, _PANEL_HEIGHT * row_count), dpi=200, layout="constrained")
        for index, word in enumerate(words):
            axes = figure.add_subplot(row_count, column_count, index + 1)
            _draw_senses(axes, comparison, word)
            _label_panel(axes, comparison, word)
            if index % column_count == 0:
                axes.set_ylabel("Share of occurrences (95% interval)")
        with write_atomically(path) as temporary_path:
            figure.savefig(temporary_path)


def _draw_senses(axes: Axes, comparison: Comparison, word: WordComparison) -> None:
    """Periods are joined by lines, and other groups have bars."""
    names = [group.name for group in comparison.groups]
    senses = select_main_senses(word, len(_COLORS))
    for index, (sense, color, marker) in enumerate(zip(senses, _COLORS, _MARKERS, strict=False)):
        positions = np.array([names.index(name) for name in sense.shares])
        shares = np.array(list(sense.shares.values()))
        lower, upper = np.array(list(sense.intervals.values())).T
        label = _shorten_label(f"{sense.label}: {sense.name}{' (name)' if sense.is_name else ''}")
        if comparison.is_ordered:
            axes.fill_between(positions, lower, upper, color=color, alpha=0.13, lw=0)
            axes.plot(positions, shares, color=color, marker=marker, ms=4, label=label, clip_on=False)
        else:
            bar_width = 0.8 / len(senses)
            centers = positions - 0.4 + (index + 0.5) * bar_width
            axes.bar(centers, shares, bar_width, color=color, label=label)
            axes.vlines(centers, lower, upper, color="black", lw=0.8)
    if senses:
        axes.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1.01),
            frameon=False,
            fontsize=8,
            borderaxespad=0,
            borderpad=0,
            labelspacing=0.2,
            title=_format_title(word),
            alignment="left",
            title_fontproperties={"weight": "bold", "size": 10},
        )
    else:
        axes.set_title(_format_title(word), loc="left", weight="bold")


def _label_panel(axes: Axes, comparison: Comparison, word: WordComparison) -> None:
    names = [_shorten_label(group.name) for group in comparison.groups]
    is_crowded = sum(map(len, names)) > 48
    separator = " " if is_crowded else "\n"
    labels = [
        f"{name}{separator}n={count:,}" for name, count in zip(names, word.sample.values(), strict=True)
    ]
    rotation: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    )
    axes.set_xticks(range(len(names)), labels, fontsize=7, **rotation)
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(0, 1))
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid(axis="y", color="#e5e5e5", lw=0.6)
    axes.set_axisbelow(True)


def _format_title(word: WordComparison) -> str:
    if word.score is None:
        return f"{_shorten_label(word.word)} (too little data)"
    verdict = "" if word.significant else ", not significant"
    return f"{_shorten_label(word.word)} (score {word.score:.2f}{verdict})"


def _shorten_label(text: str) -> str:
    text = replace_control_characters(text)
    return text if len(text) <= _MAX_LABEL_LENGTH else f"{text[: _MAX_LABEL_LENGTH - 1]}…"
