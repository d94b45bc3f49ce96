"""The blocks that a report is made of, and how they look on the page and in a notebook."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template

import mistune
import pandas as pd

from cellmotility.results import facts_html

# A notebook has no style sheet of ours, so its blocks carry their own look. The colours are
# translucent or mid-toned, to suit both the light and the dark theme.
NOTEBOOK_STYLES = {
    "alarm": "border-left: 4px solid #d55e00; background-color: rgba(213, 94, 0, 0.15); "
    "padding: 0.5em 0.8em; margin: 0.5em 0",
    "finding": "border-left: 4px solid #0072b2; padding: 0.2em 0.8em; margin: 0.5em 0",
    "skipped": "border-left: 4px solid #bbbbbb; padding: 0.2em 0.8em; margin: 0.5em 0",
}
# These classes keep JupyterLab from reading the $ in a user's label as mathematics.
NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


@dataclass(frozen=True)
class Block:
    """One paragraph, table or picture, as HTML and as plain text. `kind` is its CSS class."""

    kind: str
    html: str
    text: str
    png: bytes | None = None
    in_summary: bool = False

    def on_page(self) -> str:
        if self.png:
            source = f"data:image/png;base64,{b64encode(self.png).decode()}"
            return f'<img alt="{escape(self.text)}" src="{source}">'
        return f'<div class="{self.kind}">{self.html}</div>'

    def in_notebook(self) -> dict[str, str]:
        """Return the block as a cell's output, which maps media types to contents."""
        if self.png:
            return {"image/png": b64encode(self.png).decode(), "text/plain": self.text}
        style = NOTEBOOK_STYLES.get(self.kind, "")
        content = escape(self.text) if style else self.html  # a paragraph's margin would fill a box
        html = f'<div class="{NO_MATHEMATICS}" style="{style}">{content}</div>'
        return {"text/html": html, "text/plain": self.text}


def heading(text: str) -> Block:
    return Block("heading", f"<h2>{escape(text)}</h2>", text)


def prose(markdown: str) -> Block:
    return Block("prose", str(mistune.html(markdown)), markdown)


def paragraph(text: str, kind: str = "", in_summary: bool = False) -> Block:
    return Block(kind, f"<p>{escape(text)}</p>", text, in_summary=in_summary)


def caption(text: str, file: str) -> Block:
    return Block("caption", f"<p>{escape(text)} <code>{escape(file)}</code></p>", text)


def facts(labelled: Mapping[str, str]) -> Block:
    lines = [f"{label}: {text}" for label, text in labelled.items()]
    return Block("facts", facts_html(labelled), "\n".join(lines))


def table(rows: pd.DataFrame) -> Block:
    html = rows.to_html(index=False, border=0, na_rep="", float_format="{:.4g}".format)
    for tag in ("th", "td"):  # a notebook would align the sentences in a table to the right
        html = html.replace(f"<{tag}>", f'<{tag} style="text-align: left">')
    return Block("table", html, rows.to_string(index=False))


def picture(png: bytes, description: str) -> Block:
    return Block("picture", "", description, png)


def page(title: str, blocks: Sequence[Block]) -> str:
    """Return the report as one HTML file that loads nothing, with its summary at the top."""
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    summary = _joined(block for block in blocks if block.in_summary)
    return Template(template).substitute(title=escape(title), summary=summary, body=_joined(blocks))


def _joined(blocks: Iterable[Block]) -> str:
    return "\n".join(block.on_page() for block in blocks)
