"""SubRip (SRT) and WebVTT subtitles."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from sensegraph.core.records import ContextUnit, Passage
from sensegraph.loader.formats.attributes import unescape_entities
from sensegraph.loader.formats.text.plain_text import is_single_context_unit, join_lines
from sensegraph.loader.io.files import TextFile

_TIMESTAMP = r"(?:\d{1,3}:)?\d\d?:\d\d?(?:[,.:]\d{1,3})?"
#: The beginning of a subtitle file.
SUBTITLE_PREFIX = re.compile(rf"WEBVTT\b|(?:\d+\s+|(?=[\d:]+[,.]\d{{3}})){_TIMESTAMP} *--> *{_TIMESTAMP}")

_TIMING = re.compile(rf"({_TIMESTAMP})\s*--?>\s*({_TIMESTAMP})")
_NON_CUE_BLOCK = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_MARKUP = re.compile(r"<rt>.*?</rt>|</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{(?:\\|[yY]:|/?[biu](?=\}))[^{}]*\}|[♪♫]")
_SPEAKER_DASH = re.compile(r"^(?:[-–—]|>>)\s*(?!\d)")
_SENTENCE_END = re.compile(r"(?:[!?。！？]|\w{4}\.)[\"'”’»)」]*$")
_MIN_PAUSE_SECONDS = 2.0


class _Cue(NamedTuple):
    start_seconds: float
    end_seconds: float
    lines: list[str]


def read_subtitle_passages(file: TextFile, context: ContextUnit | None) -> Iterator[Passage]:
    """Offsets index the text of the cues, one cue per line. A sentence may span cues."""
    cues = chain((cue for cue in _read_cues(file) if cue.lines), [_Cue(0, 0, [""])])
    marked_lines = (
        (" ".join(cue.lines) + "\n", _is_boundary(cue, next_cue, context)) for cue, next_cue in pairwise(cues)
    )
    return join_lines(marked_lines, Passage("", file.name, is_single_context=is_single_context_unit(context)))


def _is_boundary(cue: _Cue, next_cue: _Cue, context: ContextUnit | None) -> bool:
    if context in ("line", "document"):
        return context == "line"
    is_continued = next_cue.lines[0].lstrip(".… ")[:1].islower()
    pause_seconds = next_cue.start_seconds - cue.end_seconds
    if pause_seconds >= _MIN_PAUSE_SECONDS * (3 if is_continued else 1):
        return True
    # A full stop after a short word may mark an abbreviation, which is left to the sentence splitter.
    return context != "paragraph" and not is_continued and bool(_SENTENCE_END.search(cue.lines[-1]))


def _read_cues(file: TextFile) -> Iterator[_Cue]:
    cue = None
    is_block_start = True
    is_webvtt = is_skipped_block = False
    lines = chain((line.strip().lstrip("\ufeff") for line in file.read_lines()), [""])
    for line_number, (line, next_line) in enumerate(pairwise(lines), 1):
        if timing := _TIMING.match(line):
            if cue:
                yield cue
            cue = _Cue(_parse_seconds(timing[1]), _parse_seconds(timing[2]), [])
            is_skipped_block = False
        elif is_block_start and line:
            is_webvtt |= line.startswith("WEBVTT")
            is_skipped_block = is_webvtt and bool(_NON_CUE_BLOCK.match(line))
        is_cue_id = (line.isdecimal() and (is_block_start or _TIMING.match(next_line))) or (
            is_block_start and _TIMING.match(next_line)
        )
        if line and not (timing or is_cue_id or is_skipped_block):
            if cue is None:
                raise file.build_error(
                    line_number,
                    f"{line[:40]!r} precedes the first subtitle timing, such as "
                    "00:00:01,000 --> 00:00:03,000. Remove it, or name running text *.txt.",
                )
            cue.lines.extend(filter(None, [_remove_markup(line)]))
            file.check_record_size(line_number, len(cue.lines) * len(line))
        is_block_start = not line
    if cue:
        yield cue


def _remove_markup(line: str) -> str:
    text = unescape_entities(_MARKUP.sub("", re.sub(r"(?i)<br ?/?>|\\N", " ", line)))
    return _SPEAKER_DASH.sub("", " ".join(text.split()))


def _parse_seconds(timestamp: str) -> float:
    fields = timestamp.replace(",", ".").split(":")[:3]
    return sum(float(field) * 60.0**exponent for exponent, field in enumerate(reversed(fields)))
