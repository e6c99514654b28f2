"""Resolving a user's query to a word of the graph, or explaining why there is none."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple
lazy import difflib
lazy import shlex

from sensegraph.core.entries import CrossReference
from sensegraph.core.labels import RetiredLabel, parse_label
from sensegraph.core.pos import POS_NAMES, format_word_name, parse_word_name
from sensegraph.core.records import Passage
from sensegraph.core.senses import Sense, Word
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.cypher.repositories.blocks import FormCount, read_form_counts, read_oov_count
from sensegraph.cypher.repositories.labels import (
    FormerLabelOwner,
    find_former_word_with_label,
    find_word_with_label,
)
from sensegraph.cypher.repositories.senses import SenseField, read_senses
from sensegraph.cypher.repositories.words import read_word_counts, read_words
from sensegraph.cypher.store import Store
from sensegraph.errors import UnknownWordError
from sensegraph.graph.settings import create_vocabulary_policy
from sensegraph.graph.terms import find_term_lemmas
from sensegraph.loader.languages import get_language, get_orthography
from sensegraph.loader.languages.normalization import fold_case, normalize_form
from sensegraph.loader.tokens import NUMBER, SYMBOL, UNTAGGED
from sensegraph.loader.vocabulary import MIN_WORD_COUNT, get_key_function
from sensegraph.utils.progress import logger
lazy from sensegraph.loader.tokenizer import tokenize_passages

type WordResolver = Callable[[Store, GraphMetadata, str, Collection[SenseField]], Word]

_MAX_SUGGESTION_COUNT = 5
_MIN_SUGGESTION_SIMILARITY = 0.7


class Lookup(NamedTuple):
    """The most probable headword of a query, and references to the other candidates that have senses."""

    word: Word
    see_also: list[CrossReference]


class _Candidate(NamedTuple):
    """A candidate word for a form. `form_counts` counts the form's tokens that are assigned to it."""

    word: Word
    is_exact: bool
    form_counts: list[FormCount]

    @property
    def token_count(self) -> int:
        return sum(form_count.token_count for form_count in self.form_counts)


def split_word_query(query: str) -> tuple[str, str]:
    """Return the form, in its own case, and the part of speech or "" of a query such as "Book.v"."""
    valid_text = query.strip().encode(errors="replace").decode()  # A terminal may not be UTF-8.
    return parse_word_name(normalize_form(valid_text).replace(".ADJ", ".adj"))


def fold_form(form: str, metadata: GraphMetadata) -> str:
    """Return `form` case-folded as the graph's keys are. In format 1, folding is language-independent."""
    return fold_case(form) if metadata.format == 1 else get_orthography(metadata.language).fold_case(form)


def parse_word_query(query: str, metadata: GraphMetadata) -> Iterator[tuple[str, str]]:
    """Yield each (lemma, part of speech or "") that "book.v" or "Mice" may mean, the exact headword first."""
    form, pos = split_word_query(query)
    yield from ((lemma, pos) for lemma in _list_headword_lemmas(form, metadata))
    yield from ((lemma, pos) for lemma in find_term_lemmas(metadata, form))
    yield from ((lemma, pos) for lemma in get_language(metadata.language).list_lemmas(form))


def find_word(store: Store, metadata: GraphMetadata, query: str, fields: Collection[SenseField]) -> Word:
    """Return the headword `query`, or else the most frequent candidate, restricted to its part of speech.

    A current or retired label gives its word.
    """
    if word := _find_labelled_headword(store, metadata, query, fields):
        return word
    candidates = _find_candidates(store, metadata, query, fields, exact=False)
    candidate = max(candidates, key=lambda candidate: (candidate.is_exact, candidate.token_count))
    word = _restrict_to_pos(candidate.word, split_word_query(query)[1])
    headwords = split_by_spelling(word, metadata)
    return headwords[0] if len(headwords) == 1 else word


def look_up_word(
    store: Store, metadata: GraphMetadata, query: str, fields: Collection[SenseField], exact: bool = False
) -> Lookup:
    """Return the word to which the corpus most often assigns `query`, or with `exact` the headword `query`.

    Where capitals mark a part of speech, a candidate with the capitalisation of `query` ranks first.
    A current or retired label gives its word.
    """
    if word := _find_labelled_headword(store, metadata, query, fields):
        return Lookup(word, [])
    form, pos = split_word_query(query)
    format_headword = get_orthography(metadata.language).format_headword

    def compute_sort_key(candidate: _Candidate) -> tuple[bool, bool, int, bool]:
        has_same_case = any(format_headword(form, sense.pos) == form for sense in candidate.word.senses)
        return exact and candidate.is_exact, has_same_case, candidate.token_count, candidate.is_exact

    candidates = [
        variant
        for candidate in _find_candidates(store, metadata, query, fields, exact)
        for variant in _split_candidate(candidate, pos, metadata)
    ]
    best_candidate, *other_candidates = sorted(candidates, key=compute_sort_key, reverse=True)
    return Lookup(
        best_candidate.word, [_build_cross_reference(other.word, pos, metadata) for other in other_candidates]
    )


def find_labelled_word(
    store: Store, metadata: GraphMetadata, query: str, fields: Collection[SenseField]
) -> Word | None:
    """Return the word that has the current or retired label `query`, or None if it is not a label.

    Raises UnknownWordError if `query` is a word followed by a number that the word has never used, or if the
    label's word has left the vocabulary.
    """
    label = normalize_label(query)
    if (parts := parse_label(label)) is None:
        return None
    lemmas = [parts.prefix, parts.prefix.replace("_", " ")]
    words = list(_iterate_lemma_words(store, metadata, lemmas, fields))
    for word in words:
        if get_label_senses(word, label) is not None:
            return word
    # A label starts with the word's name, which can differ from its key.
    if key := find_word_with_label(store, label):
        return read_senses(store, [key], fields)[key]
    if owner := find_former_word_with_label(store, label):
        raise UnknownWordError(_explain_former_label(store, metadata, label, owner))
    if words and parts.pos:
        raise UnknownWordError(
            f"{label!r} is not a label of graph {metadata.name!r}. Look up {words[0].name!r} for its labels."
        )
    return None


def get_label_senses(word: Word, query: str) -> list[Sense] | None:
    """Return the sense with the label `query`, or a retired label's successors. None if it is neither."""
    label = normalize_label(query)
    senses_by_label = {sense.label: sense for sense in word.senses}
    if label in senses_by_label:
        return [senses_by_label[label]]
    if label not in word.retired_labels:
        return None
    return [
        senses_by_label[successor] for successor in word.retired_labels[label] if successor in senses_by_label
    ]


def warn_if_retired(word: Word, query: str) -> None:
    if (label := normalize_label(query)) in word.retired_labels:
        logger.warning("%s", RetiredLabel(label, word.retired_labels[label]).describe_successors())


def split_by_spelling(word: Word, metadata: GraphMetadata) -> list[Word]:
    """Return one word for each spelling of the headword, as for Essen and essen, most frequent first."""
    format_headword = get_orthography(metadata.language).format_headword
    senses_by_name = defaultdict(list)
    for sense in word.senses:
        senses_by_name[format_headword(word.name, sense.pos)].append(sense)
    headwords = [replace(word, name=name, senses=senses) for name, senses in senses_by_name.items()]
    if len(headwords) > 1:
        for headword in headwords:
            headword.count = round(word.count * _sum_shares(headword) / (_sum_shares(word) or 1))
    return sorted(headwords, key=lambda headword: -headword.count)


def warn_if_stale(words: Collection[Word], metadata: GraphMetadata) -> bool:
    """Log a warning, and return True, if the senses of one of `words` are older than the counts."""
    is_stale = any(word.senses and word.clustered_revision != metadata.revision for word in words)
    if is_stale:
        logger.warning(
            "These senses are stale: they are older than the last load. `sensegraph cluster` updates them."
        )
    return is_stale


def normalize_label(query: str) -> str:
    return query.strip().encode(errors="replace").decode().lower()


def _find_labelled_headword(
    store: Store, metadata: GraphMetadata, query: str, fields: Collection[SenseField]
) -> Word | None:
    """Return the spelling of the word that has the label's senses, as Essen for essen.n.1."""
    if (word := find_labelled_word(store, metadata, query, fields)) is None:
        return None
    if not word.senses:
        raise UnknownWordError(f"The label {query!r} is retired. {_explain_missing_senses(word, metadata)}")
    senses = get_label_senses(word, query) or []
    headwords = split_by_spelling(word, metadata)
    return next((headword for headword in headwords if set(senses) <= set(headword.senses)), word)


def _list_headword_lemmas(form: str, metadata: GraphMetadata) -> Iterator[str]:
    yield fold_form(form, metadata)
    yield get_language(metadata.language).normalize_lemma(form)


def _find_candidates(
    store: Store, metadata: GraphMetadata, query: str, fields: Collection[SenseField], exact: bool
) -> list[_Candidate]:
    """Return at least one candidate, or raise UnknownWordError. With `exact`, one is the headword `query`."""
    form, pos = split_word_query(query)
    counted_candidates = _read_counted_candidates(store, metadata, form, pos, fields)
    candidates = [candidate for candidate in counted_candidates if _select_senses(candidate.word, pos)]
    if any(candidate.is_exact or not exact for candidate in candidates):
        return candidates
    # Fall back to the lemmatiser, which the lookup above avoids loading.
    words = [candidate.word for candidate in counted_candidates if candidate.is_exact or not exact]
    all_lemmas = (lemma for lemma, _ in parse_word_query(query, metadata))
    for word in _iterate_lemma_words(
        store, metadata, _list_headword_lemmas(form, metadata) if exact else all_lemmas, fields
    ):
        if _select_senses(word, pos):
            return [
                _Candidate(word, True, []),
                *(other for other in candidates if other.word.key != word.key),
            ]
        words.append(word)
        if word.senses and metadata.format == 1:
            break
    if words:
        raise _build_unusable_words_error(words, pos, metadata)
    if candidates:
        headwords = " and ".join(repr(candidate.word.name) for candidate in candidates)
        raise UnknownWordError(
            f"{query!r} is not a headword of graph {metadata.name!r}. It is a form of "
            f"{headwords}: omit --exact to look it up."
        )
    raise _build_unknown_word_error(store, metadata, query)


def _read_counted_candidates(
    store: Store, metadata: GraphMetadata, form: str, pos: str, fields: Collection[SenseField]
) -> list[_Candidate]:
    """Return the headword `form`, and the words to which the corpus assigns `form` as `pos`."""
    folded_form = fold_form(form, metadata)
    exact_key = get_key_function(metadata.is_jurgens_preset)(folded_form)
    counts_by_key: dict[str, list[FormCount]] = {exact_key: []}
    for form_count in read_form_counts(store, folded_form):
        if not pos or form_count.pos in (pos, UNTAGGED):
            counts_by_key.setdefault(form_count.word_key, []).append(form_count)
    words = read_senses(store, counts_by_key, fields)
    if exact_key not in words:  # A name can differ from its key: きれい and 奇麗.
        exact_key = next((key for key, word in words.items() if word.name == form), exact_key)
    return [
        _Candidate(words[key], key == exact_key, counts)
        for key, counts in counts_by_key.items()
        if key in words
    ]


def _iterate_lemma_words(
    store: Store, metadata: GraphMetadata, lemmas: Iterable[str], fields: Collection[SenseField]
) -> Iterator[Word]:
    for key in dict.fromkeys(map(get_key_function(metadata.is_jurgens_preset), lemmas)):
        yield from read_senses(store, [key], fields).values()


def _split_candidate(candidate: _Candidate, pos: str, metadata: GraphMetadata) -> list[_Candidate]:
    """Return a candidate for each spelling that the form can have: "aß" is "essen", and never "Essen"."""
    format_headword = get_orthography(metadata.language).format_headword
    variants = []
    for headword in split_by_spelling(candidate.word, metadata):
        if _select_senses(headword, pos):
            counts = [
                form_count
                for form_count in candidate.form_counts
                if format_headword(candidate.word.name, form_count.pos) == headword.name
            ]
            variants.append(_Candidate(restrict_count_to_pos(headword, pos), candidate.is_exact, counts))
    return [variant for variant in variants if variant.is_exact or variant.form_counts] or variants[:1]


def _build_cross_reference(word: Word, pos: str, metadata: GraphMetadata) -> CrossReference:
    name_key = get_key_function(metadata.is_jurgens_preset)(fold_form(word.name, metadata))
    form = word.name if name_key == word.key else word.key
    return CrossReference(word=word.name, query=format_word_name(form, pos))


def _sum_shares(word: Word) -> float:
    return sum(sense.share for sense in word.get_senses("coarse"))


def _select_senses(word: Word, pos: str) -> list[Sense]:
    return [sense for sense in word.senses if not pos or sense.pos in (pos, "")]


def _restrict_to_pos(word: Word, pos: str) -> Word:
    return replace(word, senses=_select_senses(word, pos))


def restrict_count_to_pos(word: Word, pos: str) -> Word:
    """Return `word` with only the senses of `pos`, and the number of occurrences that they share."""
    restricted_word = _restrict_to_pos(word, pos)
    if len(restricted_word.senses) < len(word.senses):
        restricted_word.count = round(word.count * _sum_shares(restricted_word) / (_sum_shares(word) or 1))
    return restricted_word


def _build_unusable_words_error(words: list[Word], pos: str, metadata: GraphMetadata) -> UnknownWordError:
    if (word := next((word for word in words if word.senses), None)) is None:
        return UnknownWordError(_explain_missing_senses(words[0], metadata))
    format_headword = get_orthography(metadata.language).format_headword
    names = sorted({f"{format_headword(word.name, sense.pos)}.{sense.pos}" for sense in word.senses})
    return UnknownWordError(
        f"{word.name!r} has too few occurrences with the part of speech {POS_NAMES[pos]}. "
        f"The graph has {' and '.join(names)}.",
        tuple(names),
    )


def _explain_missing_senses(word: Word, metadata: GraphMetadata) -> str:
    if word.method is None:
        argument = shlex.quote(word.name) if " " in word.name else word.name.lower()
        return f"{word.name!r} has no senses yet. `sensegraph cluster --words {argument}` finds them."
    return (
        f"{word.name!r} ({word.count:,} occurrences) is in no community at τ = {metadata.tau}. "
        "Try a lower τ, or `sensegraph cluster --method neighbourhoods`."
    )


def _explain_former_label(store: Store, metadata: GraphMetadata, label: str, owner: FormerLabelOwner) -> str:
    state = "is retired. It belonged" if owner.is_retired else "belongs"
    message = f"The label {label!r} {state} to {owner.name!r}, which is no longer a headword."
    if owner.is_legacy and not owner.is_retired:
        return f"{message} `sensegraph senses {label}` shows its sense."
    keys = [form_count.word_key for form_count in read_form_counts(store, fold_form(owner.name, metadata))]
    if headwords := " and ".join(repr(name) for name, _ in read_word_counts(store, keys).values()):
        return f"{message} Its occurrences are now in the senses of {headwords}."
    return message


def _build_unknown_word_error(store: Store, metadata: GraphMetadata, query: str) -> UnknownWordError:
    lemmas = [lemma for lemma, _ in parse_word_query(query, metadata)]
    for lemma in lemmas:
        if count := read_oov_count(store, lemma):
            return UnknownWordError(_explain_oov_lemma(lemma, count, metadata))
    if " " in lemmas[0] and not any(find_term_lemmas(metadata, lemmas[0])):
        return UnknownWordError(
            f"{query!r} is not a term of graph {metadata.name!r}. If the phrase occurs, "
            f"`sensegraph cluster --words {shlex.quote(query)}` adds it and finds its senses."
        )
    if _is_number_or_symbol(lemmas[0], metadata):
        return UnknownWordError(f"{query!r} is a number or a symbol. Only words are counted and have senses.")
    names = {name.lower(): name for name in read_words(store).names}
    matches = difflib.get_close_matches(lemmas[0], names, _MAX_SUGGESTION_COUNT, _MIN_SUGGESTION_SIMILARITY)
    suggestions = tuple(map(names.__getitem__, matches))
    hint = f" Did you mean: {', '.join(suggestions)}?" if suggestions else ""
    return UnknownWordError(f"{query!r} does not occur in graph {metadata.name!r}.{hint}", suggestions)


def _is_number_or_symbol(form: str, metadata: GraphMetadata) -> bool:
    pos_codes = set(tokenize_passages([Passage(form)], metadata.language).block.tokens.pos.tolist())
    return bool(pos_codes) and pos_codes <= {NUMBER, SYMBOL}


def _explain_oov_lemma(lemma: str, count: int, metadata: GraphMetadata) -> str:
    if count < MIN_WORD_COUNT:
        return f"{lemma!r} has too few occurrences ({count}) to show senses. Load more text that contains it."
    hint = f"`sensegraph cluster --words {lemma}` finds its senses anyway."
    if create_vocabulary_policy(metadata).is_stopword(lemma):
        return f"{lemma!r} ({count:,} occurrences) is a stop word. {hint}"
    pos_names = "noun" if metadata.is_jurgens_preset else "noun, verb or adjective"
    return f"{lemma!r} ({count:,} occurrences) is too rare as a {pos_names} to be in the vocabulary. {hint}"
