"""Small copies of the figures' fonts, with which a PDF is written over twice as fast.

Each PDF embeds the letters that it uses. Matplotlib cuts them out of the whole font, with its
6000 letters, which takes longer than drawing the figure.
"""

import hashlib
import string
from functools import cache
from pathlib import Path

import matplotlib as mpl
from fontTools import subset
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from cellmotility.files import atomic

USUAL_LETTERS = frozenset(
    string.printable + "αβγδεηθκλμνπρστφχψωΔΣµ°±×·−–—…‘’“”′⟨⟩≤≥≈∝∞√→⁰¹²³⁴⁵⁶⁷⁸⁹⁻₀₁₂₃₄"
)
"""A text with any other letter keeps the whole font."""


def use_small_fonts(figure: Figure) -> None:
    """Set a drawn figure's plain text in the small copies, which have the same names and shapes."""
    for text in figure.findobj(Text):
        letters = set(text.get_text())
        if letters and letters <= USUAL_LETTERS and "$" not in letters:
            font = Path(font_manager.findfont(text.get_fontproperties()))
            if font.stem.startswith("DejaVu"):  # Matplotlib's own, and not one of the user's
                properties = text.get_fontproperties().copy()
                properties.set_file(_small_copy(font))
                text.set_fontproperties(properties)


@cache
def _small_copy(font: Path) -> Path:
    """The copy is made once, and kept in Matplotlib's own cache."""
    letters = "".join(sorted(USUAL_LETTERS))
    key = hashlib.sha256(font.read_bytes() + letters.encode()).hexdigest()[:16]
    copy = Path(mpl.get_cachedir(), "cellmotility", f"{font.stem}-{key}.ttf")
    try:
        FT2Font(str(copy))
    except (OSError, RuntimeError):  # it is missing or damaged
        options = subset.Options(glyph_names=True, legacy_kern=True, notdef_outline=True)
        options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=letters)
        with subset.load_font(font, options) as small, atomic(copy) as scratch:
            subsetter.subset(small)
            small.save(scratch)
    return copy
