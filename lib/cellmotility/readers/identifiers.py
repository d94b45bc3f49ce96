"""Track IDs and labels, as trackers write them and as people retype them."""

import numpy as np
import pandas as pd

from cellmotility.readers.cells import MISSING, as_typed, natural_order, tidy
from cellmotility.tracks.csv_text import unescape

SUMMARIES = ("total", "sum", "mean", "average")
"""What a spreadsheet's last row has in place of an ID."""

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!")
NO_TRACK = (*MISSING, "-", "-1", *SUMMARIES, *SPREADSHEET_ERRORS)
EXACT_FLOATS = 2**53
"""From here on, floating point no longer holds every whole number."""


def needs_text(cells: pd.Series) -> bool:
    """Whether IDs that were parsed as numbers may have merged, as 1.1 and 1.10 do."""
    if cells.dtype.kind != "f":
        return False
    ids = cells.to_numpy()
    return bool(((ids > np.floor(ids)) | (ids >= EXACT_FLOATS)).any())


def track_ids(cells: pd.Series, verbatim: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the sorted IDs, or -1 for no track, and those IDs.

    With `verbatim`, any text is an ID, and IDs that are text keep the order of the file.

    Examples
    --------
    >>> track_ids(pd.Series(["7", "7.0", " 3", "None"]))
    (array([ 1,  1,  0, -1]), array([3, 7]))
    """
    if cells.dtype.kind == "i" and not (cells == -1).any():
        codes, values = pd.factorize(cells.to_numpy(), sort=True)
        return codes, values
    codes, values = pd.factorize(cells)
    clean = str.strip if verbatim else tidy
    text = pd.Series([unescape(clean(str(value))) for value in values], dtype=object)
    text = text.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    tracked = text[text != ""] if verbatim else text[~text.str.lower().isin(NO_TRACK)]
    if tracked.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():  # whole numbers that fit 64 bits
        ids, ranks = np.unique(tracked.to_numpy().astype(np.int64), return_inverse=True)
    else:
        names = list(tracked.unique())
        if not verbatim:
            names.sort(key=lambda name: (natural_order(name), name))
        ids = np.array(names, object)
        ranks = pd.Index(ids).get_indexer(tracked)
    positions = np.full(len(values) + 1, -1)  # the last is for the code -1 of an empty cell
    positions[tracked.index] = ranks
    return positions[codes], ids


def label(cells: pd.Series, verbatim: bool = False) -> pd.Categorical:
    """A column as text, with its values in their natural order. Blank cells are missing."""
    codes, values = pd.factorize(cells)
    clean = str.strip if verbatim else tidy
    texts = [unescape(clean(as_typed(value))) or None for value in values]
    categories = sorted(sorted(set(filter(None, texts))), key=natural_order)
    return pd.Categorical([*texts, None], categories)[codes]


def parent_label(parent: np.ndarray, track: np.ndarray, ids: np.ndarray) -> pd.Categorical:
    """The label `parent`, from each point's parent track. No track is its own parent."""
    return pd.Categorical.from_codes(np.where(parent == track, -1, parent), ids.astype(str))


def rows_with(wanted: list[np.ndarray], among: list[np.ndarray]) -> np.ndarray:
    """For each row of the columns `wanted`, the first row of `among` that equals it, or -1."""
    known = pd.MultiIndex.from_arrays(among)
    first_rows = np.flatnonzero(~known.duplicated())
    found = known[first_rows].get_indexer(pd.MultiIndex.from_arrays(wanted))
    return np.where(found >= 0, first_rows[found], -1)


def movie_of_points(movies: np.ndarray | None, track: np.ndarray) -> np.ndarray:
    """A number for each point's movie, within which a table's own references hold."""
    if movies is None:
        return np.zeros(len(track), int)
    return pd.factorize(movies)[0][track]
