"""The closed word classes of each language, which serve as stop lists and identify the language of a text."""

import tomllib
from functools import cache
from importlib.resources import files

#: Codes that share the dictionary and the function words of another code.
CODE_ALIASES = {"bs": "hbs", "hr": "hbs", "sh": "hbs", "sr": "hbs", "no": "nb", "fil": "tl", "cmn": "zh"}


@cache
def read_function_words() -> dict[str, frozenset[str]]:
    """Return the function words by language code."""
    text = files("sensegraph.loader.languages").joinpath("function_words.toml").read_text(encoding="utf-8")
    return {code: frozenset(words.split()) for code, words in tomllib.loads(text).items()}


def get_function_words(code: str) -> frozenset[str]:
    """Return the function words of one language, or an empty set."""
    return read_function_words().get(CODE_ALIASES.get(code, code), frozenset())
