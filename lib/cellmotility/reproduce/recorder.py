"""What a paper's `Run` and a user's `Report` both do: name their data on all that they save."""

import textwrap
from io import BytesIO

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from cellmotility.plots.colors import GREY, RED
from cellmotility.plots.fonts import use_small_fonts
from cellmotility.plots.style import theme
from cellmotility.tracks.core import Tracks

FOOTER_POINTS = 7
FOOTER_LETTERS_PER_INCH = 17
PNG_DPI = 130
PDF_DPI = 200  # for the few parts of a PDF that are not vectors


class Recorder:
    """Keeps track of the data that were used, so that simulated data never pass for measured."""

    def __init__(self) -> None:
        self._checksums: dict[str, str] = {}
        self.simulated = False
        pd.set_option("display.max_colwidth", None)  # a table's reasons are shown whole

    def use(self, tracks: Tracks, checksum: str | None = None) -> Tracks:
        """Put `tracks` on record, under their own checksum or their file's, and return them."""
        self._checksums[tracks.name] = checksum or tracks.checksum
        self.simulated = self.simulated or tracks.simulated
        return tracks

    def _name_data(self, figure: Figure, data: str) -> None:
        """Name the data at the figure's foot."""
        # Matplotlib's own wrapping would parse a pair of $ in a file's name as mathematics.
        width = int(FOOTER_LETTERS_PER_INCH * figure.get_figwidth())
        figure.supxlabel(
            textwrap.fill(f"Data: {data}", width),
            x=0.005,
            ha="left",
            fontsize=FOOTER_POINTS,
            color=RED if self.simulated else GREY,
            parse_math=False,
        )

    def _render(self, figure: Figure, data: str) -> dict[str, bytes]:
        """Name the data at the figure's foot, close it, and return it as a PNG and a PDF."""
        self._name_data(figure, data)
        png = BytesIO()
        pdf = BytesIO()
        with theme():
            # We solve the layout once. With an engine, savefig draws every figure twice.
            if (engine := figure.get_layout_engine()) is not None:
                engine.execute(figure)
            figure.set_layout_engine(None)
            figure.savefig(png, format="png", dpi=PNG_DPI)
            use_small_fonts(figure)
            figure.savefig(pdf, format="pdf", dpi=PDF_DPI, metadata={"CreationDate": None})
        plt.close(figure)
        return {"png": png.getvalue(), "pdf": pdf.getvalue()}
