"""The character encoding that an HTML page declares."""

import codecs
import re

_META_CHARSET = re.compile(
    rb"\s*<(?:[^<]++|<!--.*?-->|<(?!body))*?<?meta\s[^<>]*?charset\s*=\s*[\"']?\s*([\w.:-]+)",
    re.IGNORECASE | re.DOTALL,
)
# Browsers decode these labels with a superset (encoding.spec.whatwg.org), and pages rely on that.
_BROWSER_ENCODINGS = {
    **dict.fromkeys(("iso8859-1", "ascii"), "cp1252"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    **dict.fromkeys(("utf-16", "utf-16-le", "utf-16-be"), "utf-8"),
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}


def find_html_encoding(prefix: bytes) -> str | None:
    """Return the codec that a <meta> element in the first bytes of a page names, if it is a known one."""
    if not (match := _META_CHARSET.match(prefix)):
        return None
    try:
        encoding = codecs.lookup(match[1].decode().lower().removeprefix("x-")).name
    except LookupError:
        return None
    return _BROWSER_ENCODINGS.get(encoding, encoding)
