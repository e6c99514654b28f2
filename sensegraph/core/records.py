"""The value types that several packages exchange."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

type ContextUnit = Literal["sentence", "line", "paragraph", "document"]
type Level = Literal["coarse", "fine"]
type MethodName = Literal["contextual", "neighbourhoods", "links", "substitutes"]

#: Labels of one instance with their weights, best first.
type WeightedLabels = list[tuple[str, float]]

#: An answer key: word (such as "bank.n") → instance id → labels.
type Key = dict[str, dict[str, WeightedLabels]]

#: The label of an instance whose sense is not in the dictionary.
NEW_SENSE = "NEW"


class Target(NamedTuple):
    """The target word of an instance.

    `pos` is "n", "v", "a" (adjective), "r" (adverb), or "" if unknown. If `has_exact_span`, `start` and
    `end` are the character offsets of the word; otherwise they delimit the text to search for it.
    """

    lemma: str
    pos: str
    start: int
    end: int
    has_exact_span: bool = True


class PretokenizedToken(NamedTuple):
    """A token of pretokenized input, with its Universal Dependencies part of speech.

    `row` holds its part of the CoNLL-U input as three strings: the lines before its word line (comments,
    a range line, empty nodes), the word line without its newline, and the rest of the sentence if it is the
    last word. Concatenating every token's strings restores the input.
    """

    start: int
    end: int
    lemma: str
    upos: str
    conllu_row: tuple[str, ...] = ()


class InputFields(NamedTuple):
    """The columns of an input record, with their original names and values, and a data frame's dtypes."""

    values: Mapping[str, Any] = frozendict()
    dtypes: Mapping[str, Any] = frozendict()


class Passage(NamedTuple):
    """A verbatim span of a source's text. No context crosses a passage boundary.

    `id` names the record or document, and `offset` is where `text` starts in it, in characters.
    If `is_single_context`, the passage is one context; otherwise the tokenizer splits it into sentences and
    treats a line break as a space. `metadata` has every scalar field of the record or document, as written.
    `is_record` is true if `id` comes from the input, and so identifies the record in other files too.
    `source_id` is set by a load, and `input_fields` only for tagging.
    """

    text: str
    source: str = ""
    id: str = ""
    offset: int = 0
    is_single_context: bool = False
    genre: str = ""
    date: str = ""
    target: Target | None = None
    tokens: tuple[PretokenizedToken, ...] | None = None
    metadata: Mapping[str, str] = frozendict()
    is_record: bool = False
    source_id: int = -1
    input_fields: InputFields | None = None


class Instance(NamedTuple):
    """One occurrence of a word in a test set. `word` is its name in an answer key, such as "bank.n"."""

    id: str
    word: str
    text: str
    target: Target
    genre: str = ""
    source: str = ""

    def to_passage(self) -> Passage:
        return Passage(
            text=self.text,
            source=self.source,
            id=self.id,
            is_single_context=True,
            genre=self.genre,
            target=self.target,
        )


class DictionarySense(NamedTuple):
    """One sense of a sense inventory.

    Only `match` uses `synonyms`, `hypernyms` and `related_glosses`, which describe neighbouring senses.
    """

    lemma: str
    sense: str
    definition: str
    examples: tuple[str, ...] = ()
    pos: str = ""
    synonyms: tuple[str, ...] = ()
    hypernyms: tuple[str, ...] = ()
    related_glosses: tuple[str, ...] = ()
