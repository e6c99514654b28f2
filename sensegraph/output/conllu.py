"""Tagged text as CoNLL-U, with senses in the last column (universaldependencies.org/format.html)."""

import itertools
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from sensegraph.loader.formats.annotated.conllu import UNPARSED_SUBTYPE
from sensegraph.loader.formats.annotated.tagsets import UNIVERSAL_TAGS
from sensegraph.loader.tokens import OVERLONG, TokenType
from sensegraph.output.universal_tags import get_universal_tag
from sensegraph.tagging.text import TaggedBlock, TaggedContext, TaggedToken
from sensegraph.utils.text import replace_control_characters

_SENTENCE_ID_COMMENT = re.compile(r"^#\s*sent_id\s*=[ \t]*(.*)\n", re.MULTILINE)
_INVALID_ID_CHARACTER = re.compile(r"[\s/\x00-\x1f\x7f-\x9f]")
_SENSE_ATTRIBUTES = ("Sense=", "SenseScore=", "SenseSpan=")
_NO_SPACE_AFTER = "SpaceAfter=No"


class _RawToken(NamedTuple):
    """A token of raw text. `separator` is the text up to the next token."""

    form: str
    separator: str
    token_type: TokenType
    tagged_token: TaggedToken | None


class _SentenceIdRegistry:
    """The `sent_id` values written so far, in a temporary on-disk table so that memory stays bounded."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect("")
        self._connection.execute("CREATE TABLE ids (id BLOB PRIMARY KEY, count INTEGER) WITHOUT ROWID")

    def close(self) -> None:
        self._connection.close()

    def format_comment(self, original_id: str, valid_id: str, source: str) -> str:
        """Return a unique `sent_id` comment, plus provenance comments if it differs from `original_id`."""
        while (id_count := self._increment_count(valid_id)) > 1:
            valid_id = f"{valid_id}-{id_count}"
        comments = {"sent_id": valid_id}
        if valid_id != original_id:
            comments |= {
                "original_id": _sanitize_field(original_id),
                "original_file": _sanitize_field(source),
            }
        return "".join(f"# {name} = {value}\n" for name, value in comments.items() if value)

    def _increment_count(self, sentence_id: str) -> int:
        query = "INSERT INTO ids VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count"
        key = sentence_id.encode(errors="backslashreplace")
        return int(self._connection.execute(query, [key]).fetchone()[0])


def format_conllu(blocks: Iterable[TaggedBlock]) -> Iterator[str]:
    """Yield one string per block. The lines of CoNLL-U input are preserved for every context unit."""
    with closing(_SentenceIdRegistry()) as sentence_ids:
        for tagged_block in blocks:
            tokens = (token for context in tagged_block.contexts for token in context.tokens)
            tokens_by_index = dict(zip(tagged_block.token_indices.tolist(), tokens, strict=True))
            yield "".join(_format_block(tagged_block, tokens_by_index, sentence_ids))


def _format_block(
    tagged_block: TaggedBlock, tokens_by_index: dict[int, TaggedToken], sentence_ids: _SentenceIdRegistry
) -> Iterator[str]:
    """A block may mix CoNLL-U input with other pretokenized input, which has no lines to preserve."""
    block = tagged_block.block
    context_offsets = block.tokens.context_offsets
    spans = list(zip(block.starts.tolist(), block.ends.tolist(), strict=True))
    types_by_id = list(map(TokenType.from_line, block.tokens.type_lines))
    token_types = [types_by_id[type_id] for type_id in block.tokens.type_ids.tolist()]
    passage_indices = block.get_passage_indices(context_offsets[:-1]).tolist()
    for context, passage_index, (start, end) in zip(
        tagged_block.contexts, passage_indices, itertools.pairwise(context_offsets.tolist()), strict=True
    ):
        if any(lines := tagged_block.conllu_lines[start:end]):
            yield from _format_conllu_input(enumerate(lines, start), tokens_by_index, sentence_ids, context)
            continue
        raw_tokens = [
            _RawToken(form, separator, token_types[start + index], tokens_by_index.get(start + index))
            for index, form, separator in _split_forms(block.text, spans[start:end], token_types[start:end])
        ]
        if raw_tokens:
            # The sentences of a record share its id, so a non-zero offset is appended for uniqueness.
            needs_offset = context.offset and block.origins[passage_index].id
            original_id = f"{context.id}:{context.offset}" if needs_offset else context.id
            valid_id = _sanitize_field(_INVALID_ID_CHARACTER.sub("_", original_id))
            yield sentence_ids.format_comment(original_id, valid_id, context.source)
            yield from _format_sentence(raw_tokens)


def _format_conllu_input(
    indexed_lines: Iterable[tuple[int, tuple[str, ...]]],
    tokens_by_index: dict[int, TaggedToken],
    sentence_ids: _SentenceIdRegistry,
    context: TaggedContext,
) -> Iterator[str]:
    """The first word of a term gets its sense, and the range of its word ids as SenseSpan."""
    for index, rows in indexed_lines:
        token = tokens_by_index.get(index)
        word_ids = [line.partition("\t")[0] for line in rows[1::3]]
        id_range = f"{word_ids[0]}-{word_ids[-1]}" if len(word_ids) > 1 else ""
        for prefix, line, suffix in itertools.batched(rows, 3, strict=True):
            if prefix and (match := _SENTENCE_ID_COMMENT.search(prefix)):
                # Slashes are preserved, since parallel treebanks use them in their ids.
                comment = sentence_ids.format_comment(match[1], "_".join(match[1].split()), context.source)
                prefix = prefix[: match.start()] + comment + prefix[match.end() :]
            columns, _, misc = line.rpartition("\t")
            yield f"{prefix}{columns}\t{_update_misc(misc, token, id_range)}{suffix}"
            token = None


def _update_misc(misc: str, token: TaggedToken | None, id_range: str = "") -> str:
    """Return the MISC column `misc` with the sense of `token`, which replaces that of an earlier run."""
    attributes = [] if misc == "_" else misc.split("|")
    if "SenseScore=" in misc:
        attributes = [attribute for attribute in attributes if not attribute.startswith(_SENSE_ATTRIBUTES)]
    if token:
        # A Sense without a SenseScore is an annotation from another source, which must be preserved.
        attributes = [
            f"Original{attribute}" if attribute.startswith("Sense=") else attribute
            for attribute in attributes
        ]
        index = attributes.index(_NO_SPACE_AFTER) if _NO_SPACE_AFTER in attributes else len(attributes)
        attributes[index:index] = (
            f"Sense={replace_control_characters(token.sense)}",
            f"SenseScore={token.score:.3f}",
            *([f"SenseSpan={id_range}"] if id_range else ()),
        )
    return "|".join(attributes) or "_"


def _split_forms(
    text: str, spans: list[tuple[int, int]], token_types: list[TokenType]
) -> Iterator[tuple[int, str, str]]:
    """Yield the index in `spans`, the FORM and the following separator of each non-blank token."""
    forms = [
        (index, form)
        for index, (start, end) in enumerate(spans)
        if (form := _get_form(text[start:end], token_types[index]))
    ]
    for (index, form), (next_index, next_form) in itertools.pairwise(forms):
        separator = replace_control_characters(text[spans[index][1] : spans[next_index][0]])
        # The validator allows only white space between forms, and no Unicode composition across two forms.
        is_valid = separator.isspace() if separator else unicodedata.is_normalized("NFC", form + next_form)
        yield index, form, unicodedata.normalize("NFC", separator) if is_valid else " "
    if forms:
        yield *forms[-1], ""


def _get_form(spelling: str, token_type: TokenType) -> str:
    """A word that is split at a line end is written without the line break."""
    return _sanitize_field(token_type.form if "\n" in spelling or "\r" in spelling else spelling)


def _format_sentence(raw_tokens: list[_RawToken]) -> Iterator[str]:
    """The validator requires a tree, so every token depends on the first by a relation marked as unparsed."""
    yield f"# text = {''.join(token.form + token.separator for token in raw_tokens)}\n"
    token_types = [token.token_type for token in raw_tokens]
    for index, (form, separator, token_type, tagged_token) in enumerate(raw_tokens):
        lemma = form if token_type.pos == OVERLONG else _sanitize_field(token_type.lemma) or form
        upos = token_type.tag if token_type.tag in UNIVERSAL_TAGS else get_universal_tag(token_types, index)
        tags = f"{upos}\t{token_type.tag or '_'}"
        dependency = ("1\tdep" if index else "0\troot") + UNPARSED_SUBTYPE
        has_space_after = separator or index + 1 == len(raw_tokens)
        misc = _update_misc("_" if has_space_after else _NO_SPACE_AFTER, tagged_token)
        yield f"{index + 1}\t{form}\t{lemma}\t{tags}\t_\t{dependency}\t_\t{misc}\n"
    yield "\n"


def _sanitize_field(value: str) -> str:
    """Return `value` in NFC, with single spaces, no control characters, and "?" for U+FFFD."""
    if value.isascii() and value.isalnum():
        return value
    return unicodedata.normalize(
        "NFC", " ".join(replace_control_characters(value).split()).replace("\ufffd", "?")
    )
