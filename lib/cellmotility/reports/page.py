"""The page of a report: the main answer and its figure first, and then the rest."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template

from cellmotility.reports.blocks import Block, anchor


def page(title: str, blocks: Sequence[Block], filters: Sequence[Block]) -> str:
    """Return the report as one HTML file that loads nothing. `filters` say what was left out."""
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    headings = [block.text for block in blocks if block.kind == "heading"]
    links = [f'<li><a href="#{anchor(text)}">{escape(text)}</a></li>' for text in headings]
    leading = [block for block in blocks if block.leads]
    return Template(template).substitute(
        title=escape(title),
        answer=_joined(block for block in leading if block.in_summary),
        figure=_joined(block for block in leading if not block.in_summary),
        filters=_joined(block for block in filters if not block.in_summary),
        summary=_joined(each for each in (*filters, *blocks) if each.in_summary and not each.leads),
        contents="\n".join(links),
        body=_joined(block for block in blocks if block.kind == "finding" or not block.leads),
    )


def _joined(blocks: Iterable[Block]) -> str:
    return "\n".join(block.on_page() for block in blocks)
