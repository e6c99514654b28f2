"""Writing of tagged text as JSON Lines, CoNLL-U, CSV, TSV or plain text."""

import re
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import IO

from sensegraph.output.destination import DELIMITERS, TaggedFormat, open_output
from sensegraph.output.json_lines import format_json_value
from sensegraph.tagging.text import TaggedBlock, TaggedContext
from sensegraph.utils.cache import BoundedCache
from sensegraph.utils.files import PathLike
from sensegraph.utils.text import replace_control_characters
lazy from sensegraph.output.conllu import format_conllu
lazy from sensegraph.output.token_table import format_token_table

_json_strings = BoundedCache(format_json_value)


def write_tagged_blocks(
    blocks: Iterable[TaggedBlock],
    output_path: PathLike | None,
    output_format: TaggedFormat,
    has_pipe_input: bool,
) -> None:
    """Write `blocks` to `output_path`, or to standard output if it is None, flushing after each block."""
    if output_format in DELIMITERS:
        # Standard output translates newlines itself, so CRLF would be doubled on Windows.
        row_terminator = "\n" if output_path is None else "\r\n"
        is_streamed = has_pipe_input and output_path is None
        batches = (tagged_block.contexts for tagged_block in blocks)
        chunks = format_token_table(batches, DELIMITERS[output_format], row_terminator, is_streamed)
    else:
        chunks = _format_blocks(blocks, output_format)
    with open_output(output_path, output_format) as file, closing(chunks):
        for chunk in chunks:
            _write_chunk(file, chunk)


def format_inline_tags(context: TaggedContext) -> str:
    """Return the context as one line, with "[sense score]" after each tagged token."""
    text = replace_control_characters(context.text)
    segments = []
    offset = 0
    for token in context.tokens:
        segments += [text[offset : token.end], f"[{token.sense} {token.score:.2f}]"]
        offset = token.end
    return "".join(segments) + text[offset:]


def _format_blocks(blocks: Iterable[TaggedBlock], output_format: TaggedFormat) -> Generator[str]:
    """Yield one chunk of output per block."""
    if output_format == "conllu":
        yield from format_conllu(blocks)
    else:
        format_context = format_inline_tags if output_format == "text" else _format_json_record
        for tagged_block in blocks:
            yield "".join([format_context(context) + "\n" for context in tagged_block.contexts])


def _format_json_record(context: TaggedContext) -> str:
    """String formatting is three times as fast as serialising a dictionary for each token."""
    record_id, text, tokens, source, offset = context
    tokens_json = ", ".join(
        [
            f'{{"start": {start}, "end": {end}, "word": {_json_strings[word]}, '
            f'"sense": {_json_strings[sense]}, "score": {score:.3f}}}'
            for start, end, word, sense, score in tokens
        ]
    )
    return (
        f'{{"id": {format_json_value(record_id)}, "text": {format_json_value(text)}, '
        f'"tokens": [{tokens_json}], "source": {_json_strings[source]}, "offset": {offset}}}'
    )


def _write_chunk(file: IO[str], chunk: str) -> None:
    # CSV, TSV and CoNLL-U preserve the input's control characters, which a terminal would interpret.
    if file.isatty():
        chunk = re.sub(r"[^\t\n]+", lambda match: replace_control_characters(match[0]), chunk)
    file.write(chunk.encode(errors="backslashreplace").decode())
    file.flush()
