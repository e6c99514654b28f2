"""A graph's multiword terms: adding them to its settings, and recognising them in text and in queries."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from sensegraph.core.records import Passage
from sensegraph.cypher.metadata import GraphMetadata
from sensegraph.loader.terms import Term, analyze_phrases, create_term, get_word_separator
from sensegraph.loader.tokens import CONTENT_POS, TokenType
from sensegraph.loader.vocabulary import get_key_function
from sensegraph.utils.progress import logger
lazy from sensegraph.loader.term_matching import TermMatcher
lazy from sensegraph.loader.tokenizer import tokenize_passages

_MAX_LISTED_TERM_COUNT = 5


def get_term_matcher(metadata: GraphMetadata) -> TermMatcher:
    return _create_term_matcher(tuple(metadata.terms), metadata.language)


@lru_cache(maxsize=4)
def _create_term_matcher(stored_terms: tuple[str, ...], language_code: str) -> TermMatcher:
    return TermMatcher(map(Term.from_json, stored_terms), language_code)


def add_terms(metadata: GraphMetadata, phrases: Iterable[str]) -> list[str]:
    """Add those of `phrases` that have several tokens, and return the others."""
    analyses = list(analyze_phrases(phrases, metadata.language))
    _store_terms(metadata, (analysis for analysis in analyses if len(analysis[1]) > 1))
    return [name for name, token_types in analyses if len(token_types) == 1]


def add_multiword_terms(metadata: GraphMetadata, words: Iterable[str]) -> None:
    """Add those of `words` that have spaces or, in a language without spaces, several content words."""
    is_spaced = bool(get_word_separator(metadata.language))
    phrases = (word for word in words if " " in word or (not is_spaced and word.isalpha()))
    _store_terms(
        metadata,
        (
            (name, token_types)
            for name, token_types in analyze_phrases(phrases, metadata.language)
            if sum(is_spaced or token_type.pos in CONTENT_POS for token_type in token_types) > 1
        ),
    )


def _store_terms(metadata: GraphMetadata, analyses: Iterable[tuple[str, list[TokenType]]]) -> None:
    """A term keeps the spelling with which it was first listed."""
    terms = {term.lemma: term for term in map(Term.from_json, metadata.terms)}
    for name, token_types in analyses:
        term = create_term(name, token_types, metadata.language)
        terms.setdefault(term.lemma, term)
    metadata.terms = sorted(term.to_json() for term in terms.values())


def collect_term_words(metadata: GraphMetadata) -> set[str]:
    """Return the folded forms and the lemmas of the words of all terms."""
    return {word for term in map(Term.from_json, metadata.terms) for words in term.pattern for word in words}


def find_term_lemmas(metadata: GraphMetadata, query: str) -> Iterator[str]:
    """Yield the lemma of the term of which `query` is a form, if there is one."""
    if not metadata.terms or not query.strip("_ ") or (query.isascii() and query.isalnum()):
        return
    passage = Passage(query.replace("_", " "), is_single_context=True)
    tokens = tokenize_passages([passage], metadata.language).block.tokens
    matcher = get_term_matcher(metadata)
    for start, end, term_id in zip(*matcher.find_matches(tokens), strict=True):
        if end - start == len(tokens.type_ids):
            yield matcher.terms[term_id].lemma


def warn_about_missing_terms(
    metadata: GraphMetadata, old_terms: Iterable[str], word_keys: Iterable[str]
) -> None:
    """Report the terms that are not among `old_terms`, and did not become one of `word_keys`."""
    to_key = get_key_function(metadata.is_jurgens_preset)
    key_set = set(word_keys)
    new_terms = map(Term.from_json, set(metadata.terms).difference(old_terms))
    if names := sorted(term.name for term in new_terms if to_key(term.lemma) not in key_set):
        logger.warning(
            "Terms that do not occur, or only as part or form of another term: %s, such as %s.",
            f"{len(names):,}",
            ", ".join(map(repr, names[:_MAX_LISTED_TERM_COUNT])),
        )
