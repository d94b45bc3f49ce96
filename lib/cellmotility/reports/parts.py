"""The parts that a report collects, and how they are put together as its files.

Each section, and each cell of a reader's own, has one part. Running it again replaces that part.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar

from cellmotility import live
from cellmotility.reports import blocks
from cellmotility.reports.blocks import Block
from cellmotility.reports.page import page
from cellmotility.reproduce.recorder import Recorder

OPENING = "opening"
FILTERS = "filters"
METHODS = "methods"


@dataclass
class Part:
    """What one section, or one cell of the reader's own, has added to a report."""

    blocks: list[Block] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    methods: list[str] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)


class Collector(Recorder):
    """What `Report` rests on: it puts each block and file in its part, and the parts in order."""

    TITLE: ClassVar[str] = "Report"

    def __init__(self) -> None:
        super().__init__()
        self.parts: dict[str, Part] = {OPENING: Part()}
        self._section: str | None = None
        self._cell_run: live.CellRun | None = None

    @classmethod
    def sections(cls) -> list[str]:
        """Return the sections' names in running order: as the class lists them, then `methods`."""
        own = [name for name, member in vars(cls).items() if hasattr(member, "heading")]
        return [name for name in own if name != METHODS] + [METHODS]

    @property
    def summary(self) -> str:
        """The sentences that open the page."""
        opening = [block for block in self._filters() + self._blocks() if block.in_summary]
        return "\n\n".join(block.text for block in sorted(opening, key=lambda each: not each.leads))

    def files(self) -> dict[str, bytes]:
        """Return the page, the figures and the tables, by their names in the report's folder."""
        texts = {
            "report.html": page(self.TITLE, self._blocks(), self._filters()),
            "summary.txt": self.summary + "\n",
            "methods.txt": "\n\n".join(self._methods()) + "\n",
        }
        files = {name: text.encode() for name, text in texts.items()}
        for part in self.parts.values():
            files |= part.files
        return files

    @contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        """Collect what is added in the part called `name`, in place of what it held."""
        outer = self._section
        self._section = name
        self.parts[name] = Part()
        try:
            yield
        except BaseException:
            self.parts[name] = Part()  # half a section must not pass for a whole one
            raise
        finally:
            self._section = outer

    def _part(self) -> Part:
        """Return the running section's part or, outside a section, that of the reader's cell."""
        if self._section:
            return self.parts[self._section]
        cell_run = live.running_cell()
        name = f"cell {cell_run.cell_id}" if cell_run else "script"
        if cell_run != self._cell_run or name not in self.parts:
            self.parts[name] = Part()
        self._cell_run = cell_run
        return self.parts[name]

    def _add(self, block: Block) -> None:
        part = self._part()
        # Where cells have no IDs, a cell that is run again is known by its repeating itself.
        if self._section or block not in part.blocks:
            part.blocks.append(block)
        live.show(block.in_notebook())

    def _add_file(self, name: str, content: bytes) -> None:
        if Path(name).parent not in (Path(), Path("figures")):
            raise ValueError(f"A report's file needs a plain name, with no folder: not {name!r}.")
        for owner in self.sections():
            if owner != self._section and name in self.parts.get(owner, Part()).files:
                raise ValueError(f"The section {owner} has written {name}. Choose another name.")
        self._part().files[name] = content

    def _blocks(self) -> list[Block]:
        def place(block: Block) -> tuple[bool, bool]:
            return block.kind != "heading", not block.answers

        return [each for part in self._parts_in_order() for each in sorted(part.blocks, key=place)]

    def _filters(self) -> list[Block]:
        return self.parts.get(FILTERS, Part()).blocks

    def _parts_in_order(self) -> list[Part]:
        """Return the sections as the class lists them, the reader's cells, and the methods."""
        sections = [OPENING, *self.sections()]
        *analyses, methods = [self.parts.get(name, Part()) for name in sections]
        additions = [part for name, part in self.parts.items() if name not in (*sections, FILTERS)]
        if additions:
            additions.insert(0, Part([blocks.heading("Your own additions")]))
        return [*analyses, *additions, methods]

    def _methods(self) -> list[str]:
        """Return the methods paragraph, and then each citation."""
        sentences = [f"Tracks were analysed with cellmotility {version('cellmotility')}."]
        citations = set()
        for part in (self.parts.get(FILTERS, Part()), *self._parts_in_order()):
            sentences += part.methods
            citations.update(part.citations)
        return [" ".join(dict.fromkeys(sentences)), *sorted(citations)]
