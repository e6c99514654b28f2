"""Template filters."""

from collections.abc import Sequence

from markupsafe import Markup, escape

from sensegraph.explorer.request_context import build_word_url


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_message(message: str, suggestions: Sequence[str] = ()) -> Markup:
    """Render an error with `commands` as code, and with `suggestions`, in which it ends, as links."""
    suffix = Markup()
    for suggestion in reversed(suggestions):
        message, _, following_text = message.rpartition(suggestion)
        link = Markup('<a href="{}">{}</a>').format(build_word_url(suggestion), suggestion)
        suffix = link + following_text + suffix
    # Commands follow the quoted query, so backticks are paired from the end.
    parts = message.rsplit("`", message.count("`") // 2 * 2)
    fragments = [
        Markup("<code>{}</code>").format(part) if index % 2 else escape(part)
        for index, part in enumerate(parts)
    ]
    return Markup().join(fragments) + suffix
