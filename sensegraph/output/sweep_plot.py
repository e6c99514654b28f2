"""Plotting a sweep: Figure 2 of Jurgens 2011, and community statistics against word frequency."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sensegraph.errors import InputError
from sensegraph.utils.files import PathLike, Paths, write_atomically
from sensegraph.utils.output_checks import check_not_input
lazy from sensegraph.evaluation.sweep import Sweep

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_BLUE, _ORANGE, _GRAY = "#0072b2", "#d55e00", "#777777"
#: The legend label and the colour of each cut in the frequency panels.
_CUT_STYLES = {"density": ("at $S_{PD}$", _GRAY), "best_v": ("at $S_V$ (selected with the gold key)", _BLUE)}


def check_plot_path(path: PathLike, input_paths: Paths, split_directories: Paths) -> None:
    """Raise InputError if `path` is not writable, has an unsupported suffix, or conflicts with an input."""
    if Path(path).suffix.lower() not in _PLOT_SUFFIXES:
        raise InputError(f"--plot is {path}. The file name must end in {', '.join(_PLOT_SUFFIXES)}.")
    # A test set's reader skips binary files, but parses an SVG file as XML. Splits are only *.key files.
    check_not_input(path, input_paths, ignored_suffixes=(".png", ".pdf"))
    check_not_input(path, split_directories, ignored_suffixes=_PLOT_SUFFIXES)


def write_plot(result: Sweep, path: PathLike) -> None:
    """Write the figure atomically, in the format that the suffix of `path` specifies."""
    figure = Figure((9, 7.5), dpi=90, layout="constrained")
    panels = figure.subplot_mosaic([["scores", "scores"], ["memberships", "sizes"]], height_ratios=(3, 2))
    _draw_score_panel(panels["scores"], result)
    _draw_frequency_panel(panels["memberships"], result, "memberships", "Communities of the word")
    _draw_frequency_panel(panels["sizes"], result, "sizes", "Their mean size, in words")
    handles, labels = panels["memberships"].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=2, markerscale=3)
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path)


def _draw_score_panel(axes: Axes, result: Sweep) -> None:
    merge_counts = [cut.merges for cut in result.cuts]
    memberships = [cut.memberships for cut in result.cuts]
    membership_axes = axes.twinx()
    axes.plot(merge_counts, [100 * cut.paired_f for cut in result.cuts], color=_ORANGE, label="Paired F")
    axes.plot(merge_counts, [100 * cut.v_measure for cut in result.cuts], color=_BLUE, label="V-measure")
    membership_axes.plot(merge_counts, memberships, ":", color=_GRAY, label="Memberships (right)")
    axes.axvline(result.density.merges, color="black", ls="--", lw=1, label="$S_{PD}$: highest density")
    for name, solution, score, color in (
        ("$S_F$", result.best_f, result.best_f.paired_f, _ORANGE),
        ("$S_V$", result.best_v, result.best_v.v_measure, _BLUE),
    ):
        label = f"{name}: selected with the gold key"
        axes.plot(solution.merges, 100 * score, "o", color=color, mec="black", label=label, clip_on=False)
    axes.set(xlabel="Merge steps before the cut", ylabel="Score (%)", xlim=(0, None), ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    membership_axes.set(ylabel="Mean communities of a test word", ylim=(0, None))
    handles = axes.get_legend_handles_labels()[0]
    handles.insert(2, membership_axes.lines[0])
    axes.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)


def _draw_frequency_panel(axes: Axes, result: Sweep, field_name: str, y_label: str) -> None:
    """Plot the field `field_name` of FrequencyStatistics against the occurrence counts."""
    for cut_name, statistics in result.spreads.items():
        label, color = _CUT_STYLES[cut_name]
        y_values = getattr(statistics, field_name)
        axes.scatter(statistics.counts, y_values, 5, color, alpha=0.5, lw=0, label=label, rasterized=True)
    axes.set(xlabel="Occurrences of the word", ylabel=y_label)
    if any(len(statistics.counts) for statistics in result.spreads.values()):
        axes.set(xscale="log", yscale="log")
