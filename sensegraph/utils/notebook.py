"""HTML display of results in a notebook."""

import dataclasses
from typing import Any

lazy import pandas as pd


class TableRows[T](list[T]):
    """A list of dataclasses that a notebook displays as a table."""

    def frame(self) -> pd.DataFrame:
        """Return one row per item."""
        return pd.DataFrame([self._build_row(item) for item in self])

    def _build_row(self, item: Any) -> dict[str, Any]:
        return dataclasses.asdict(item)

    def _repr_html_(self) -> str:
        return disable_mathjax(self.frame().to_html(index=False))


def disable_mathjax(html: str) -> str:
    """Wrap `html` so that Jupyter does not typeset the text between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
