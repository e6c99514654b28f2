"""Which files of a corpus directory or archive are skipped because of their names."""

import fnmatch
import re
from collections.abc import Iterable
from unicodedata import normalize

_QUALIFIER = r"[-_. ](?:mit|apache|bsd|[al]?gpl|mpl|cc0?|by|sa|nc|nd|lesser|lib|first|1st|v?\d\.\d|v\d)"
_LANGUAGE = r"[-_.][a-z]{2}(?:[-_][a-z]{2})?"
_DOCUMENT_SUFFIX = r"(?:\.(?:txt|text|md|markdown|rst|adoc|org|html?|rtf|pdf|docx?))?(?:\.gz)?"

_PATTERN_BY_REASON = {
    "hidden": r"\..*",
    "a backup file": r".*~|#.*#|.*\.(?i:bak|orig|backup|old|wbk|swp|rej)",
    "a lock or temporary file": r"~\$.*|.*\.(?i:lock|lck|tmp|crdownload)",
    "a system file": r"__MACOSX|Icon\r|(?i:(?:eh)?thumbs\.db|desktop\.ini)|.*:Zone\.Identifier",
    "a licence file": (
        rf"(?:(?i:(?:un)?licen[cs]e)|COPYING\d?|COPYRIGHT|NOTICE)(?i:(?:{_QUALIFIER})*{_DOCUMENT_SUFFIX})"
    ),
    # In lower case, words such as "changes" and "authors" are plausible titles of texts.
    "documentation": (
        rf"(?i:(?:0*_?read[-_ ]?me|changelog)(?:{_QUALIFIER}|{_LANGUAGE})?{_DOCUMENT_SUFFIX})"
        rf"|(?:AUTHORS|CHANGES|CITATION|CONTRIBUTING|CONTRIBUTORS|MANIFEST)(?i:{_DOCUMENT_SUFFIX}|\.cff|\.bib)"
    ),
    "a style sheet, script or SVG image": r".*\.(?i:css|m?js|js\.download|svg)",
    "a checksum file": r"(?i:(?:md5|sha\d+)sums?(?:\.txt)?|.*\.(?:md5|sha1|sha256|sha512))",
}
_REASONS = list(_PATTERN_BY_REASON)
_FILE_NAME = re.compile("|".join(f"({pattern})" for pattern in _PATTERN_BY_REASON.values()), re.DOTALL)


class SkipRules:
    """The built-in name rules and the `exclude` globs, in which `*` also matches "/"."""

    def __init__(self, exclude: Iterable[str] = ()) -> None:
        globs = [exclude] if isinstance(exclude, str) else exclude
        self._patterns = {glob: _compile_glob(glob) for glob in globs}

    def find_skip_reason(self, root: str, relative_path: str, *, is_directory: bool = False) -> str | None:
        """Return why an entry of the directory or archive `root` is skipped, or None. Its parent is not."""
        name = relative_path.rpartition("/")[2]
        has_name_rules = not is_directory or name.startswith(".") or name == "__MACOSX"
        if has_name_rules and (match := _FILE_NAME.fullmatch(name)):
            return _REASONS[(match.lastindex or 1) - 1]
        for glob, pattern in self._patterns.items():
            if glob.endswith("/") and not is_directory:
                continue
            if any(pattern.match(normalize("NFC", path)) for path in (name, relative_path)):
                return f"matches --exclude {glob}"
            # Match the path including `root`. Without this condition, corpus* would match all of corpus/.
            if glob.removeprefix("./").startswith(f"{root}/") and pattern.match(f"{root}/{relative_path}"):
                return f"matches --exclude {glob}"
        return None


def _compile_glob(glob: str) -> re.Pattern[str]:
    glob = normalize("NFC", glob).removeprefix("./").removeprefix("**/").rstrip("/")
    variants = {glob, glob.replace("/**/", "/")}
    return re.compile("|".join([re.escape(glob) + r"\Z", *map(fnmatch.translate, sorted(variants))]))
