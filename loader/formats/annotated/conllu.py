"""CoNLL-U, whose tokens have lemmas and parts of speech (universaldependencies.org/format.html)."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, takewhile
from typing import NamedTuple

from sensegraph.core.records import ContextUnit, Passage, PretokenizedToken
from sensegraph.loader.formats.attributes import get_date, normalize_metadata
from sensegraph.loader.formats.segments import concatenate_sentences
from sensegraph.loader.io.files import TextFile
from sensegraph.loader.io.limits import MAX_PASSAGE_CHARS

#: The DEPREL subtype of the placeholder tree that `tag` writes for raw text.
UNPARSED_SUBTYPE = ":unparsed"

_ID, _FORM, _LEMMA, _UPOS, _XPOS, _DEPREL, _MISC = 0, 1, 2, 3, 4, 7, 9
_COLUMN_COUNT = 10
_BOUNDARY_COMMENTS = {"document": ("newdoc",), "paragraph": ("newdoc", "newpar")}
# The sentence's own text and position, and the file's layout.
_NON_METADATA_COMMENT = re.compile(r"sent_id|text(?:[_\[].*)?|translit|newpar.*|global\..*|")
_DOCUMENT_COMMENT_PREFIX = re.compile(r"^(?:meta::|newdoc[ _](?!id$))")

#: The row of a surface token, and the rows of its syntactic words.
type _SurfaceToken = tuple[list[str], list[list[str]]]

#: A word's start and end offsets in the sentence's text, and its row.
type _WordSpan = tuple[int, int, list[str]]


class _Sentence(NamedTuple):
    line_number: int
    comments: dict[str, str]
    comment_lines: list[str]
    rows: list[list[str]]


def read_conllu_passages(file: TextFile, context: ContextUnit | None) -> Iterator[Passage]:
    """Yield one passage per sentence or, depending on `context`, per `# newpar` or `# newdoc`."""
    boundary_comments = _BOUNDARY_COMMENTS.get(context or "", ())
    pending_passages: list[Passage] = []
    char_count = 0
    for sentence, metadata in _attach_metadata(_read_sentences(file)):
        passage = _build_passage(sentence, file.name, metadata)
        if not boundary_comments:
            yield passage
            continue
        char_count += len(passage.text) + 1
        if pending_passages and (
            char_count > MAX_PASSAGE_CHARS
            or any(name.startswith(boundary_comments) for name in sentence.comments)
        ):
            yield _join_passages(pending_passages)
            pending_passages = []
            char_count = len(passage.text)
        pending_passages.append(passage)
    if pending_passages:
        yield _join_passages(pending_passages)


def _read_sentences(file: TextFile) -> Iterator[_Sentence]:
    sentence = _Sentence(1, {}, [], [])
    char_count = 0
    for line_number, line in enumerate(file.read_lines(), 1):
        line = line.strip().lstrip("\ufeff")
        if sentence.rows and (not line or line.startswith(("# sent_id", "# text", "# new"))):
            yield sentence
            sentence = _Sentence(line_number, {}, [], [])
            char_count = 0
        char_count += len(line)
        file.check_record_size(line_number, char_count)
        if line.startswith("#"):
            name, _, value = line[1:].partition("=")
            sentence.comments[name.strip()] = value.strip()
            sentence.comment_lines.append(line)
        elif line:
            if not sentence.rows:
                sentence = sentence._replace(line_number=line_number)
            sentence.rows.append(_parse_row(file, line_number, line))
    if sentence.rows:
        yield sentence


def _attach_metadata(sentences: Iterable[_Sentence]) -> Iterator[tuple[_Sentence, Mapping[str, str]]]:
    """A comment applies to its sentence or, between `# newdoc` and `# sent_id`, to the whole document."""
    document_metadata: frozendict[str, str] = frozendict()
    for sentence in sentences:
        comments = sentence.comments
        if any(name.startswith("newdoc") for name in comments):
            names = [*takewhile(lambda name: name not in ("sent_id", "text"), comments)]
            names += filter(_DOCUMENT_COMMENT_PREFIX.match, comments)
            document_metadata = _convert_comments({name: comments[name] for name in names})
        sentence_metadata = _convert_comments(comments)
        yield sentence, document_metadata | sentence_metadata if sentence_metadata else document_metadata


def _convert_comments(comments: dict[str, str]) -> frozendict[str, str]:
    return normalize_metadata(
        {
            _DOCUMENT_COMMENT_PREFIX.sub("", name).replace("newdoc", "doc"): value
            for name, value in comments.items()
            if not _NON_METADATA_COMMENT.fullmatch(name)
        }
    )


def _parse_row(file: TextFile, line_number: int, line: str) -> list[str]:
    row = line.split("\t") if "\t" in line else line.split()
    if len(row) != _COLUMN_COUNT or not row[_ID].replace("-", "", 1).replace(".", "", 1).isdecimal():
        raise file.build_error(
            line_number,
            f"a CoNLL-U token needs {_COLUMN_COUNT} tab-separated columns and a numeric ID, "
            f"but this row has {len(row)} columns and ID {row[_ID][:20]!r}.",
        )
    return row


def _group_surface_tokens(rows: list[list[str]]) -> Iterator[_SurfaceToken]:
    """Group the words of each multiword token. Empty nodes, which are not in the text, are skipped."""
    surface_rows = (row for row in rows if "." not in row[_ID])
    for row in surface_rows:
        first_id, _, last_id = row[_ID].partition("-")
        word_count = int(last_id[:6]) - int(first_id[:6]) + 1 if first_id and last_id else 0
        yield row, list(islice(surface_rows, word_count)) if word_count > 0 else [row]


def _build_passage(sentence: _Sentence, source: str, metadata: Mapping[str, str]) -> Passage:
    surface_tokens = list(_group_surface_tokens(sentence.rows))
    text = sentence.comments.get("text", "")
    if (spans := _align_tokens(text, surface_tokens)) is None:
        forms = (row[_FORM] + ("" if "SpaceAfter=No" in row[_MISC] else " ") for row, _ in surface_tokens)
        text = "".join(forms).removesuffix(" ")
        spans = _align_tokens(text, surface_tokens) or []
    sentence_id = sentence.comments.get("sent_id") or str(sentence.line_number)
    header = _format_comments(sentence, {"sent_id": sentence_id, "text": text})
    return Passage(
        text=text,
        source=source,
        id=sentence_id,
        is_single_context=True,
        genre=metadata.get("genre", ""),
        date=get_date(metadata),
        metadata=metadata,
        tokens=tuple(_build_tokens(sentence.rows, spans, header, text)),
    )


def _format_comments(sentence: _Sentence, defaults: dict[str, str]) -> str:
    """Return the sentence's comment lines, plus the `defaults` for comments that are missing or empty."""
    missing_names = [name for name in defaults if not sentence.comments.get(name)]
    lines = [
        line for line in sentence.comment_lines if line[1:].partition("=")[0].strip() not in missing_names
    ]
    return "\n".join([*lines, *(f"# {name} = {defaults[name]}" for name in missing_names), ""])


def _build_tokens(
    rows: list[list[str]], spans: list[_WordSpan], header: str, text: str
) -> Iterator[PretokenizedToken]:
    """Yield one token per span. Rows that are not words are stored in an adjacent token's `row`."""
    row_index = 0
    for position, (start, end, word) in enumerate(spans, 1):
        prefix = header if position == 1 else ""
        while rows[row_index] is not word:
            prefix += "\t".join(rows[row_index]) + "\n"
            row_index += 1
        row_index += 1
        suffix = "\n"
        if position == len(spans):
            suffix += "".join("\t".join(row) + "\n" for row in rows[row_index:]) + "\n"
        lemma = word[_LEMMA]
        if lemma == "_" and text[start:end] != word[_FORM]:  # The text has only the contraction to analyse.
            lemma = word[_FORM]
        # `tag` writes X for a language without a tagger. Read as a real tag, it would exclude every word.
        is_untagged = word[_UPOS] == "X" and word[_XPOS] == "_" and word[_DEPREL].endswith(UNPARSED_SUBTYPE)
        upos = "_" if is_untagged else word[_UPOS]
        # Positional arguments are faster, and this runs once per token.
        yield PretokenizedToken(start, end, lemma, upos, (prefix, "\t".join(word), suffix))


def _align_tokens(text: str, surface_tokens: Iterable[_SurfaceToken]) -> list[_WordSpan] | None:
    """Return the spans of the words in `text`, or None if a token is absent.

    Each word of a contraction such as "du" spans the whole token.
    """
    spans: list[_WordSpan] = []
    token_end = 0
    for row, words in surface_tokens:
        if (start := text.find(row[_FORM], token_end)) < 0:
            return None
        token_end = start + len(row[_FORM])
        is_concatenation = len(words) > 1 and "".join(word[_FORM] for word in words) == row[_FORM]
        for word in words:
            if is_concatenation:
                spans.append((start, start + len(word[_FORM]), word))
                start += len(word[_FORM])
            else:
                spans.append((start, token_end, word))
    return spans


def _join_passages(passages: list[Passage]) -> Passage:
    text, tokens = concatenate_sentences((passage.text, passage.tokens or ()) for passage in passages)
    return passages[0]._replace(text=text, tokens=tokens)
