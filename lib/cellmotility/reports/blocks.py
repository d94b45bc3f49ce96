"""The blocks that a report is made of, and how they look on the page and in a notebook."""

import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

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
PHONE = "screen and (max-width: 600px)"
LONG_WORD = re.compile(r"\S{25,}")
"""Such as a file's path, which may be broken anywhere to fit its column."""
SHORT_CELL = 11
"""A cell of so many letters, such as a date, is kept on one line."""
PRINTED_LETTERS = 100
"""If a table's columns need more letters than this, its type is made smaller to fit on A4."""


@dataclass(frozen=True)
class Block:
    """One paragraph, table or picture, as HTML and as plain text. `kind` is its CSS class.

    A block that `leads` stands at the very top of the page, and one that `answers` at the top of
    its section. `narrow` is a picture's form for a phone.
    """

    kind: str
    html: str
    text: str
    png: bytes | None = None
    in_summary: bool = False
    leads: bool = False
    answers: bool = False
    narrow: bytes | None = None

    def on_page(self) -> str:
        html = self.html
        if self.png:
            html = f'<img alt="{escape(self.text)}" src="{_data_url(self.png)}">'
        if self.narrow:
            source = f'<source media="{PHONE}" srcset="{_data_url(self.narrow)}">'
            html = f"<picture>{source}{html}</picture>"
        return f'<div class="{self.kind}">{html}</div>'

    def in_notebook(self) -> dict[str, str]:
        """Return the block as a cell's output, which maps media types to contents."""
        if self.png:
            return {"image/png": b64encode(self.png).decode(), "text/plain": self.text}
        style = NOTEBOOK_STYLES.get(self.kind, "")
        content = escape(self.text) if style else self.html  # a paragraph's margin would fill a box
        html = f'<div class="{NO_MATHEMATICS}" style="{style}">{content}</div>'
        return {"text/html": html, "text/plain": self.text}


def anchor(heading: str) -> str:
    return "section-" + "-".join(re.findall(r"[a-z0-9]+", heading.lower()))


def heading(text: str) -> Block:
    return Block("heading", f'<h2 id="{anchor(text)}">{escape(text)}</h2>', text)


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
    with pd.option_context("display.max_colwidth", None):
        html = rows.to_html(index=False, border=0, na_rep="", float_format="{:.4g}".format)
        text = rows.to_string(index=False, na_rep="", float_format="{:.4g}".format)

    def styled(cell: re.Match[str]) -> str:
        tag, content = cell.groups()
        kind = ' class="long"' if LONG_WORD.search(content) else ""
        if tag == "td" and len(content) <= SHORT_CELL:
            kind = ' class="short"'
        # A notebook would align the sentences in a table to the right.
        return f'<{tag}{kind} style="text-align: left">{content}'

    letters = sum(_letters_needed(name, values) for name, values in rows.items())
    html = html.replace(
        "<table ", f'<table style="--fit: {min(PRINTED_LETTERS / max(letters, 1), 1):.2f}" ', 1
    )
    return Block("table", re.sub(r"<(th|td)>([^<]*)", styled, html), text)


def _letters_needed(name: object, values: pd.Series) -> int:
    """The narrowest that a column can be, with a letter of space on either side."""
    cells = [f"{value:.4g}" if isinstance(value, float) else str(value) for value in values]
    words = LONG_WORD.sub("x" * 15, " ".join(map(str, [name, *cells]))).split()
    unbroken = [cell for cell in cells if len(cell) <= SHORT_CELL]
    return 2 + max(map(len, words + unbroken), default=0)


def picture(png: bytes, description: str, narrow: bytes | None = None) -> Block:
    return Block("picture", "", description, png, narrow=narrow)


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"
