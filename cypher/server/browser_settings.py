"""The stylesheet and settings that the managed server sends to Neo4j Browser at login."""

import json
import re
from pathlib import Path

PACK_DIRECTORY = Path(__file__).parents[1] / "pack"
STYLESHEET_PATH = PACK_DIRECTORY / "sensegraph.grass"
#: By default Browser adds every relationship among the displayed nodes, which makes the graph unreadable.
DISABLE_AUTO_COMPLETE_COMMAND = "config autoComplete: false"


def build_login_commands() -> str:
    """Return the value of the server setting `browser.post_connect_cmd`, which Browser runs at each login.

    Browser splits the value at semicolons, so the stylesheet is converted to JSON, which `:style` accepts.
    """
    rules = re.findall(r"(\S+) \{\n(.*?)\n\}", STYLESHEET_PATH.read_text("utf-8"), re.DOTALL)
    styles = {
        selector: dict(re.findall(r"(\S+): '?(.*?)'?;", declarations)) for selector, declarations in rules
    }
    return f"style {json.dumps(styles, separators=(',', ':'))}; {DISABLE_AUTO_COMPLETE_COMMAND}"
