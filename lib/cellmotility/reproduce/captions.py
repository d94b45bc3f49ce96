"""The text that a notebook shows with its results: captions, and the closing table of findings."""

import re
from collections.abc import Mapping
from html import escape

from cellmotility import live

LEFT = 'style="text-align: left; vertical-align: top"'


def title_of(name: str) -> str:
    """Return the paper's name for a figure or table, or nothing if the paper does not have it.

    >>> title_of("fig_s1"), title_of("fig_02"), title_of("table_s2"), title_of("tracks")
    ('Figure S1.', 'Figure 2.', 'Table S2.', '')
    """
    match = re.fullmatch(r"(fig|table)_0*(s?\d+)", name)
    if match is None:
        return ""
    kind = "Figure" if match[1] == "fig" else "Table"
    return f"{kind} {match[2].upper()}."


def show_caption(caption: str, title: str = "") -> None:
    """Show a caption. It may hold the name of a user's file, so it stays plain text."""
    html = f"<b>{title}</b> {escape(caption)}" if title else escape(caption)
    live.show(
        {
            "text/html": f'<p class="mathjax_ignore" style="max-width: 55em">{html}</p>',
            "text/plain": f"{title} {caption}".strip(),
        }
    )


def show_findings(findings: Mapping[str, tuple[str, str]], ours: str) -> None:
    """Show each question with the paper's answer and ours, in the column headed `ours`."""
    head = ("Question", "The paper", ours)
    rows = [(question, paper, found) for question, (paper, found) in findings.items()]
    html = _row(head, "th") + "".join(_row(row, "td") for row in rows)
    live.show(
        {
            "text/html": f'<table class="mathjax_ignore">{html}</table>',
            "text/plain": "\n".join(" | ".join(row) for row in [head, *rows]),
        }
    )


def _row(texts: tuple[str, ...], tag: str) -> str:
    cells = "".join(f"<{tag} {LEFT}>{escape(text)}</{tag}>" for text in texts)
    return f"<tr>{cells}</tr>"
