"""Printing the result of `compare` as tables."""

from sensegraph.cli.printing import print_table
from sensegraph.comparison.results import (
    MIN_NOTABLE_SHIFT,
    Comparison,
    SenseComparison,
    WordComparison,
    describe_change,
    describe_trend,
    format_contrast,
    select_main_senses,
)
from sensegraph.utils.text import replace_control_characters

_MAX_SENSE_COUNT = 12
_MAX_SHIFTED_WORD_COUNT = 10
# With more groups, the table of a word has a row for each group instead of a column.
_MAX_COLUMN_COUNT = 6


def print_ranking(comparison: Comparison, max_word_count: int) -> None:
    groups = (f"{group.name} ({group.documents:,})" for group in comparison.groups)
    _print_line(f"Groups by {comparison.field}, with their numbers of documents: {', '.join(groups)}\n")
    rows = [
        (
            word.word,
            f"{word.score:.2f}",
            f"{word.q_value:.2g}{' *' if word.significant else ''}",
            format_contrast(word, comparison.is_ordered),
            describe_change(word),
        )
        for word in comparison[:max_word_count]
    ]
    if rows:
        header = ("word", "score", "q", "between", "the sense that gains most")
        print_table(header, (list(map(replace_control_characters, row)) for row in rows))
        print("\n* Significant, at a false discovery rate of 5%.")
    if comparison.unscored_words:
        print(
            f"Words that have too little data or were not encoded: {comparison.unscored_words:,}. "
            "Naming a word samples more of it."
        )
    if comparison.kind == "meaning":
        _print_shifts(
            "Reported apart, by use in names (--kind names)",
            {word.word: word.name_shift for word in comparison},
        )
        _print_shifts(
            "Reported apart, by part of speech (--kind pos)",
            {word.word: word.pos_shift for word in comparison},
        )


def print_word_comparisons(comparison: Comparison) -> None:
    for index, word in enumerate(comparison):
        if index:
            print()
        _print_summary(word, comparison.is_ordered)
        senses = select_main_senses(word, _MAX_SENSE_COUNT, min_share=0)
        if senses:
            print()
            _print_shares(word, senses)
        if len(word.senses) > _MAX_SENSE_COUNT:
            print(f"--json lists all {len(word.senses):,} senses.")
        _print_trends(senses)
        if collocates := {group: items for group, items in word.collocates.items() if items}:
            print("\nCollocates that mark each group:")
            for group, items in collocates.items():
                _print_line(f"  {group}: {' · '.join(f'{item.pattern} {item.count}' for item in items)}")


def _print_line(text: str) -> None:
    print(replace_control_characters(text.rstrip("\n")), end="\n\n" if text.endswith("\n") else "\n")


def _print_shifts(title: str, shifts: dict[str, float]) -> None:
    words = sorted(shifts, key=lambda word: -shifts[word])[:_MAX_SHIFTED_WORD_COUNT]
    if items := [f"{word} {shifts[word]:.0%}" for word in words if shifts[word] >= MIN_NOTABLE_SHIFT]:
        _print_line(f"{title}: {', '.join(items)}")


def _print_summary(word: WordComparison, is_ordered: bool) -> None:
    if word.score is None:
        _print_line(f"{word.word}: not scored")
    else:
        verdict = "significant" if word.significant else "not significant"
        _print_line(
            f"{word.word}: score {word.score:.2f} ({format_contrast(word, is_ordered)}), "
            f"p = {word.p_value:.2g}, {verdict}"
        )
    if word.note:
        print(word.note)
    for shift, subject in (
        (word.name_shift, "into or out of names"),
        (word.pos_shift, "between parts of speech"),
    ):
        if shift >= MIN_NOTABLE_SHIFT:
            print(f"Apart from the meaning, {shift:.0%} of the occurrences move {subject}.")


def _print_shares(word: WordComparison, senses: list[SenseComparison]) -> None:
    """Print each share with its 95% interval."""
    titles = [f"{sense.label} {sense.name}{' (name)' if sense.is_name else ''}" for sense in senses]
    table = [
        ["", *word.sample],
        *(
            [title, *(_format_share(sense, group) for group in word.sample)]
            for title, sense in zip(titles, senses, strict=True)
        ),
        ["sampled occurrences", *(f"{count:,}" for count in word.sample.values())],
    ]
    table = [list(map(replace_control_characters, row)) for row in table]
    header, *rows = table if len(word.sample) <= _MAX_COLUMN_COUNT else zip(*table, strict=True)
    print_table(header, rows)


def _format_share(sense: SenseComparison, group: str) -> str:
    if group not in sense.shares:
        return "-"
    lower, upper = sense.intervals[group]
    return f"{sense.shares[group]:.0%} ({100 * lower:.0f}–{100 * upper:.0f})"


def _print_trends(senses: list[SenseComparison]) -> None:
    for sense in senses:
        if sense.trend:
            print()
            _print_line(f"{sense.label} {describe_trend(sense)}.")
            for title, example in (("earliest", sense.earliest), ("latest", sense.latest)):
                if example:
                    _print_line(
                        "  {} sampled, {}: {}[{}]{}".format(title, example.date, *example.split_at_target())
                    )
