"""Generated sections of docs/results/, each delimited by `<!-- NAME -->` and `<!-- /NAME -->`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
ACCURACY_PAGE = DOCS_DIRECTORY / "results" / "accuracy.md"
PERFORMANCE_PAGE = DOCS_DIRECTORY / "results" / "performance.md"


def write_section(page_path: Path, name: str, markdown: str) -> None:
    """Print `markdown`, and write it to the section `name`, which is appended if the page lacks it."""
    print(markdown)
    start_marker = f"<!-- {name} -->\n"
    end_marker = f"<!-- /{name} -->\n"
    page = page_path.read_text("utf-8")
    if start_marker not in page:
        page += f"\n{start_marker}{end_marker}"
    prefix = page.split(start_marker)[0]
    suffix = page.split(end_marker)[1]
    page_path.write_text(f"{prefix}{start_marker}{markdown.strip()}\n{end_marker}{suffix}", "utf-8")


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def format_percent(fraction: float) -> str:
    """Return a percentage with one decimal and no percent sign."""
    return f"{100 * fraction:z.1f}"
