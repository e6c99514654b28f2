"""A glossary as one HTML file for reading and printing. It has no script, and loads nothing."""

from pathlib import Path

import jinja2

from sensegraph.core.pos import POS_NAMES
from sensegraph.output.glossary.content import Glossary, format_citation, group_collocations


def write_page(path: Path, glossary: Glossary) -> None:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    html = template.render(
        glossary=glossary,
        labels={sense.label for entry in glossary.entries for sense in entry.senses},
        pos_names=POS_NAMES,
        format_citation=format_citation,
        group_collocations=group_collocations,
    )
    path.write_text(html, "utf-8", "replace")
