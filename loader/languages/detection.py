"""Detection of text in the wrong language, for which an analyser silently produces meaningless results.

The evidence is positive: the function words of another language, or another script. Text that merely lacks
function words, such as a list or jargon, is accepted.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex

from sensegraph.errors import InputError
from sensegraph.loader.languages import get_language
from sensegraph.loader.languages.function_words import CODE_ALIASES, read_function_words

#: Detection reads at most this many texts.
SAMPLE_TEXT_COUNT = 300

_SHORT_SAMPLE_LENGTH = 1000
_MAX_SAMPLE_LENGTH = 20_000
_MAX_CHECKED_SOURCE_COUNT = 20
_MAX_FOREIGN_SOURCE_PROPORTION = 0.2

# These count the function words that one language has and the other lacks.
_MIN_FOREIGN_WORD_PROPORTION = 0.12
_MIN_FOREIGN_TYPE_COUNT = 5
_MIN_LONG_TYPE_COUNT = 3  # Codes and symbols often match words of one or two letters.
_MIN_FOREIGN_TO_NATIVE_RATIO = 8

_MIN_LETTER_COUNT = 20
_MIN_FOREIGN_SCRIPT_PROPORTION = 0.9
_MIN_KANA_PROPORTION = 0.1
_MIN_ENGLISH_WORD_PROPORTION = 0.1

_KANA_PATTERN = regex.compile("[ぁ-ヿｦ-ﾟ]")
_WORD_PATTERN = regex.compile(r"[\p{Han}\p{Hiragana}]|(?:(?!\p{Han}|\p{Hiragana})[\p{L}\p{M}\p{N}_])+")
# A run of letters that is too long to be one word.
_UNSEGMENTED_PATTERN = regex.compile(r"\p{Han}{6,}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{18,}")
_JAPANESE_PARTICLES = frozenset("のにはをがとでてたもへかなだ")
_SCRIPT_TO_CODE = {
    "CJK": "zh", "HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "THAI": "th", "GREEK": "el",
    "HEBREW": "he", "ARMENIAN": "hy", "GEORGIAN": "ka",
}  # fmt: skip


class SourceSample(NamedTuple):
    """Texts from one source, and the size of the whole source in any unit that all sources share."""

    name: str
    texts: Sequence[str]
    size: int


def check_text_language(sample_texts: Iterable[str], language_code: str, source_name: str) -> None:
    """Raise InputError if the texts are clearly in another language, or need segmenting into words."""
    if error_description := _describe_language_error(_build_sample(sample_texts), language_code):
        raise InputError(f"{source_name} {error_description}")


def check_source_languages(sources: Sequence[SourceSample], language_code: str) -> None:
    """Raise InputError if sources that fail `check_text_language` make up a fifth of the total size.

    At most 20 sources are read, selected at equal intervals of the cumulative size.
    """
    if not sources:
        return
    cumulative_sizes = np.cumsum([max(1, source.size) for source in sources])
    quantiles = (np.arange(_MAX_CHECKED_SOURCE_COUNT) + 0.5) / _MAX_CHECKED_SOURCE_COUNT
    selection_counts = Counter(np.searchsorted(cumulative_sizes, quantiles * cumulative_sizes[-1]).tolist())
    samples = {index: _build_sample(sources[index].texts) for index in selection_counts}
    foreign_count = 0
    for index, selection_count in selection_counts.most_common():
        if error_description := _describe_language_error(samples[index], language_code):
            foreign_count += selection_count
            if foreign_count >= _MAX_FOREIGN_SOURCE_PROPORTION * _MAX_CHECKED_SOURCE_COUNT:
                raise InputError(f"{sources[index].name} {error_description}")
    if len(samples) > 1 and max(map(len, samples.values())) < _SHORT_SAMPLE_LENGTH:
        # Each source may be too short to classify separately.
        source_name = f"The text of {sources[min(samples)].name} and the other sources"
        check_text_language(map(samples.__getitem__, selection_counts.elements()), language_code, source_name)


def resolve_language(texts: Iterable[str], requested_language: str | None, source_name: str) -> str:
    """Return `requested_language` after checking it against `texts`, or else the detected "ja" or "en"."""
    sample = _build_sample(texts)
    if requested_language:
        language = requested_language.lower()
        get_language(language)  # Rejects an unsupported code.
        if mismatch := _describe_mismatch(sample, language):
            raise InputError(
                f"--language is {language}, but {source_name} is {mismatch}. Correct the option, or omit it."
            )
        if error_description := _describe_language_error(sample, language):
            raise InputError(f"{source_name} {error_description}")
        return language
    if _is_japanese(sample):
        return "ja"
    # A short sample may have no function word even though it is English.
    if _find_foreign_language(sample, "en") or (
        len(sample) > _SHORT_SAMPLE_LENGTH and not _is_english(sample)
    ):
        raise InputError(
            f"Detected neither English nor Japanese in {source_name}. Specify its language with --language."
        )
    return "en"


def check_language(texts: Iterable[str], training_language: str, source_name: str) -> None:
    """Raise InputError if `texts` are clearly not in `training_language`."""
    sample = _build_sample(texts)
    if sample.strip() and (mismatch := _describe_mismatch(sample, training_language)):
        raise InputError(
            f"{source_name} is {mismatch}, but the training instances are in language {training_language!r}. "
            "Specify text in that language."
        )


def describe_untaggable_text(text: str, language_code: str) -> str | None:
    """Return why the words of a graph in `language_code` are not found in `text`, if there is a reason."""
    sample = text[:_MAX_SAMPLE_LENGTH]
    if evidence := _describe_foreign_language(_find_foreign_language(sample, language_code), language_code):
        return f"{evidence}."
    if _is_unsegmented(sample, language_code, min_letter_count=1):
        return (
            f"has no spaces between its words, and language {language_code!r} has no word segmenter. "
            "Segment it into words separated by spaces, in the same way as the corpus."
        )
    return None


def _build_sample(texts: Iterable[str]) -> str:
    """Join the texts, truncated so that each contributes to a sample of bounded length."""
    selected_texts = list(islice(texts, SAMPLE_TEXT_COUNT))
    max_length = _MAX_SAMPLE_LENGTH // max(1, len(selected_texts))
    return "\n".join(text[:max_length] for text in selected_texts)


def _describe_language_error(sample: str, language_code: str) -> str | None:
    """Return the predicate and the hint of an error message, or None if `sample` is acceptable."""
    likely_code = _find_foreign_language(sample, language_code)
    if evidence := _describe_foreign_language(likely_code, language_code):
        return f"{evidence}. Load it with --language {likely_code or 'CODE'}, into a graph of its own."
    if _is_unsegmented(sample, language_code, _MIN_LETTER_COUNT):
        return (
            f"has no spaces between its words, and --language {language_code} has no word segmenter. "
            "Segment the text into words separated by spaces, and load that."
        )
    return None


def _describe_foreign_language(likely_code: str | None, language_code: str) -> str | None:
    if likely_code is None:
        return None
    evidence = f"appears to be in language {likely_code!r}" if likely_code else "is in another script"
    return f"{evidence}, but the graph's language is {language_code!r}"


def _is_unsegmented(sample: str, language_code: str, min_letter_count: int) -> bool:
    unsegmented_length = sum(map(len, _UNSEGMENTED_PATTERN.findall(sample)))
    min_length = max(min_letter_count, sum(map(str.isalpha, sample)) / 2)
    return language_code != "ja" and unsegmented_length >= min_length


def _describe_mismatch(sample: str, language: str) -> str | None:
    """Return a description of the language of `sample` if it is not `language`."""
    if _is_japanese(sample) != (language == "ja"):
        return "not Japanese" if language == "ja" else "Japanese"
    likely_code = _find_foreign_language(sample, language)
    return f"in language {likely_code!r}" if likely_code else None


def _find_foreign_language(sample: str, language_code: str) -> str | None:
    """Return the likely code of `sample` ("" if unknown), or None if it may be in `language_code`."""
    word_lists = _get_word_lists()
    native_words = word_lists.get(CODE_ALIASES.get(language_code, language_code))
    if native_words is None:  # Its function words may be those of a related language.
        return None
    word_counts = Counter(_WORD_PATTERN.findall(unicodedata.normalize("NFC", sample).lower()))
    match_counts = {code: _count_words(word_counts, words) for code, words in word_lists.items()}
    likely_code = max(match_counts, key=lambda code: (match_counts[code], code == "en"))
    if _has_foreign_function_words(word_counts, word_lists[likely_code], native_words):
        return likely_code
    script = _find_foreign_script(sample, native_words, language_code)
    return script and ("ja" if _is_japanese(sample) else _SCRIPT_TO_CODE.get(script, ""))


def _has_foreign_function_words(
    word_counts: Counter[str], foreign_words: frozenset[str], native_words: frozenset[str]
) -> bool:
    foreign_types = (foreign_words - native_words) & word_counts.keys()
    foreign_count = _count_words(word_counts, foreign_types)
    native_count = _count_words(word_counts, native_words - foreign_words)
    return (
        len(foreign_types) >= _MIN_FOREIGN_TYPE_COUNT
        and sum(len(word.encode()) > 2 for word in foreign_types) >= _MIN_LONG_TYPE_COUNT
        and foreign_count >= _MIN_FOREIGN_WORD_PROPORTION * word_counts.total()
        and foreign_count >= _MIN_FOREIGN_TO_NATIVE_RATIO * native_count
    )


def _find_foreign_script(sample: str, native_words: frozenset[str], language_code: str) -> str | None:
    """Return the main script of `sample` if the language has almost none of its letters.

    Latin letters are never foreign, since names, identifiers and transliterations have them in any language.
    """
    native_scripts = {"LATIN", *(_get_script(word[0]) for word in native_words)}
    if language_code in ("ja", "ko"):
        native_scripts |= {"CJK", "KATAKANA"}
    script_counts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, unicodedata.normalize("NFKC", sample))).items():
        script_counts[_get_script(letter)] += count
    foreign_counts = Counter(
        {name: count for name, count in script_counts.items() if name not in native_scripts}
    )
    min_count = max(_MIN_LETTER_COUNT, _MIN_FOREIGN_SCRIPT_PROPORTION * script_counts.total())
    return foreign_counts.most_common(1)[0][0] if foreign_counts.total() >= min_count else None


@cache
def _get_word_lists() -> dict[str, frozenset[str]]:
    return read_function_words() | {"ja": _JAPANESE_PARTICLES}


def _get_script(letter: str) -> str:
    return unicodedata.name(letter, "").replace("-", " ").partition(" ")[0]


def _count_words(word_counts: Counter[str], words: Iterable[str]) -> int:
    return sum(word_counts.get(word, 0) for word in words)


def _is_japanese(sample: str) -> bool:
    return len(_KANA_PATTERN.findall(sample)) > _MIN_KANA_PROPORTION * sum(map(str.isalpha, sample))


def _is_english(sample: str) -> bool:
    word_counts = Counter(_WORD_PATTERN.findall(sample.lower()))
    english_count = _count_words(word_counts, _get_word_lists()["en"])
    return english_count >= _MIN_ENGLISH_WORD_PROPORTION * word_counts.total()
