"""The points of Fiji's files that are not tables: TrackMate's two kinds of XML, and `.mdf`."""

from array import array
from collections import Counter
from pathlib import Path
from typing import Any
from xml.sax import ContentHandler, SAXParseException

import numpy as np
import pandas as pd
from defusedxml import DefusedXmlException, sax

from cellmotility.readers.clock import Stated, read_clock, stated_interval
from cellmotility.readers.errors import NoTracksError
from cellmotility.readers.formats import TRACKMATE_ADVICE
from cellmotility.readers.points import Points
from cellmotility.readers.tables import open_text
from cellmotility.tracks.core import MAX_FRAME

_NUMBERS = {
    "Spot": ("FRAME", "POSITION_X", "POSITION_Y", "POSITION_Z", "POSITION_T", "ID"),
    "Edge": ("SPOT_SOURCE_ID", "SPOT_TARGET_ID"),
    "Track": ("TRACK_ID",),
    "TrackID": ("TRACK_ID",),
    "detection": ("t", "x", "y", "z"),
    "particle": (),
}
_HEADINGS = ("Model", "AllSpots", "FilteredTracks", "Tracks")


def _number(text: str | None, where: str, is_frame: bool = False) -> float:
    try:
        value = float(text or "")
    except ValueError:
        value = np.nan
    if value - value != 0:
        raise ValueError(f"{where}: {text!r} is not a finite number.")
    if is_frame and (value % 1 or abs(value) > MAX_FRAME):
        raise ValueError(
            f"{where}: {text!r} is not a whole frame up to the limit of {MAX_FRAME:,}."
        )
    return value


class _Elements(ContentHandler):
    """Keeps the few numbers that matter of each element as it streams past, and builds no tree."""

    def __init__(self) -> None:
        self.root = ""
        self.numbers = {tag: array("d") for tag in _NUMBERS}
        self.headings: dict[str, dict[str, str]] = {}
        self.starts = array("q")  # how many edges, or detections, come before each track
        self.declared_spots = 0.0

    def startElement(self, name: str, attrs: Any) -> None:
        self.root = self.root or name
        if self.root not in ("TrackMate", "Tracks"):
            raise NoTracksError(f"This XML (<{self.root}>) is not TrackMate's. {TRACKMATE_ADVICE}")
        if name in _NUMBERS:
            self.numbers[name].extend(
                [_number(attrs.get(a), a, a in ("FRAME", "t")) for a in _NUMBERS[name]]
            )
            if name == "Track":
                self.starts.append(len(self.numbers["Edge"]) // 2)
            elif name == "particle":
                self.starts.append(len(self.numbers["detection"]) // 4)
                self.declared_spots += _declared(attrs, "nSpots")
        elif name in _HEADINGS:
            self.headings[name] = dict(attrs)

    def table(self, tag: str) -> np.ndarray:
        return np.asarray(self.numbers[tag]).reshape(-1, len(_NUMBERS[tag]))

    def owners(self, count: int) -> np.ndarray:
        """The position of the track that holds each of `count` edges or detections."""
        return np.searchsorted(self.starts, np.arange(count), side="right") - 1


def _declared(attributes: Any, name: str) -> float:
    text = attributes.get(name, "")
    return float(text) if text.isdecimal() else np.nan


def _differences(**counts: tuple[float, int]) -> list[str]:
    return [
        f"the file declares {declared:,.0f} {things} but holds {held:,}"
        for things, (declared, held) in counts.items()
        if abs(declared - held) > 0
    ]


def xml_points(path: Path) -> Points:
    elements, parser = _Elements(), sax.make_parser()
    parser.setContentHandler(elements)
    try:
        with open_text(path) as file:
            for chunk in iter(lambda: file.read(2**20), ""):
                parser.feed(chunk if elements.root else chunk.lstrip())
        parser.close()
    except SAXParseException as error:
        problem = f"the XML is truncated or damaged ({error.getMessage()})"
        raise ValueError(f"Line {error.getLineNumber()}: {problem}.") from None
    except DefusedXmlException:
        raise ValueError("The XML declares entities, which TrackMate's never does.") from None
    except NoTracksError:
        raise
    except ValueError as error:
        raise ValueError(f"Line {parser.getLineNumber()}, {error}") from None
    return _model(elements) if elements.root == "TrackMate" else _particles(elements)


def _particles(elements: _Elements) -> Points:
    heading, rows = elements.headings["Tracks"], elements.table("detection")
    if not len(rows) or not elements.starts or elements.starts[0]:
        raise ValueError(f"The file holds no tracks. {TRACKMATE_ADVICE}")
    differences = _differences(
        tracks=(_declared(heading, "nTracks"), len(elements.starts)),
        spots=(elements.declared_spots, len(rows)),
    )
    interval = float(pd.to_numeric(heading.get("frameInterval", ""), errors="coerce"))
    return Points(
        elements.owners(len(rows)),
        np.arange(len(elements.starts)),
        rows[:, 0].astype(np.int64),
        list(rows[:, 1:].T),
        [heading.get("spaceUnits", "")] * 3,
        stated_interval(interval, heading.get("timeUnits", "")),
        ["format: TrackMate tracks XML", *differences],
    )


def _model(elements: _Elements) -> Points:
    spots, edges = elements.table("Spot"), elements.table("Edge")
    ids = elements.table("Track")[:, 0]
    declared = _declared(elements.headings.get("AllSpots", {}), "nspots")
    notes = ["format: TrackMate model XML", *_differences(spots=(declared, len(spots)))]
    shown = np.isin(ids, elements.table("TrackID")) | ("FilteredTracks" not in elements.headings)
    owner = elements.owners(len(edges))
    kept = np.r_[shown, False][owner]
    if not kept.any():
        raise ValueError(f"The file holds no tracks that pass its filters. {TRACKMATE_ADVICE}")
    edges, names = edges[kept], pd.Index(spots[:, 5])
    if not names.is_unique:
        raise ValueError(f"Two spots have the ID {names[names.duplicated()][0]:.0f}.")
    ends = names.get_indexer(edges.ravel())
    if (ends < 0).any():
        raise ValueError(f"A link names spot {edges.flat[ends.argmin()]:.0f}, which is absent.")
    rows, links = np.unique(ends, return_inverse=True)
    if not shown.all():
        notes.append(f"left out {np.count_nonzero(~shown):,} tracks that TrackMate's filters hide")
    if len(rows) < len(spots):
        notes.append(f"left out {len(spots) - len(rows):,} spots that are untracked or hidden")
    spots, links = spots[rows], links.reshape(-1, 2).T
    frames, track = spots[:, 0].astype(np.int64), np.empty(len(rows), int)
    ids, track[links] = np.unique(ids[owner[kept]].astype(np.int64), return_inverse=True)
    links = np.where(frames[links[0]] > frames[links[1]], links[::-1], links)  # drawn by hand
    model = elements.headings.get("Model", {})
    _, stated = read_clock(track, spots[:, 4], model.get("timeunits", ""), frames)
    units = [model.get("spatialunits", "")] * 3
    return Points(track, ids, frames, list(spots[:, 1:4].T), units, stated, notes, links=links)


def mdf_points(path: Path) -> Points:
    """Lines of `Point id x y z t channel`, in pixels and frames, under `Cluster` and `Track`."""
    rows, owners, current, seen = [], [], {"Cluster": "1", "Track": "1"}, Counter[str]()
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            kind, name, *cells = [*line.split(), "", ""]
            seen[kind] += 1
            if kind in current:
                current[kind] = name
            elif kind == "Point":
                named = zip("xyzt", cells, strict=False)
                rows.append([_number(cell, f"Line {number}, {a}", a == "t") for a, cell in named])
                owners.append((current["Cluster"], current["Track"]))
    if not seen["End"]:
        raise ValueError("The file is truncated: it lacks MTrackJ's last line.")
    if not rows:
        raise ValueError("The file holds no tracks. In MTrackJ, add tracks and save again.")
    names = [":".join(owner) if seen["Cluster"] > 1 else owner[1] for owner in owners]
    track, ids = pd.factorize(np.array(names, object))
    table, stated = np.array(rows), Stated(None, "the file has frame numbers only")
    frames = table[:, 3].astype(np.int64)
    return Points(
        track, ids, frames, list(table[:, :3].T), ["pixel"] * 3, stated, ["format: MTrackJ data"]
    )
