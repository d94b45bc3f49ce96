"""TrackMate's two kinds of XML.

The model, which its Save button writes, has every spot and link. "Export tracks to XML" writes a
`<particle>` for each track with one spot per frame, so a branched track hops between sisters. Such
a track has fewer detections than its `nSpots`.
"""

from array import array
from pathlib import Path
from typing import Any
from xml.sax import ContentHandler, SAXParseException

import numpy as np
import pandas as pd
from defusedxml import DefusedXmlException, sax

from cellmotility.readers import text
from cellmotility.readers.cells import finite_number, frame_number
from cellmotility.readers.clock import interval_between, stated_interval
from cellmotility.readers.errors import NoTracksError
from cellmotility.readers.formats.trackmate import ADVICE, LINKS_ADVICE
from cellmotility.readers.points import Points, forwards

MODEL_NAME = "TrackMate model XML"
TRACKS_NAME = "TrackMate tracks XML"

_ATTRIBUTES = {
    "Spot": ("ID", "FRAME", "POSITION_X", "POSITION_Y", "POSITION_Z", "POSITION_T"),
    "Edge": ("SPOT_SOURCE_ID", "SPOT_TARGET_ID"),
    "Track": ("TRACK_ID",),
    "TrackID": ("TRACK_ID",),
    "detection": ("t", "x", "y", "z"),
}
_FRAMES = ("FRAME", "t")
_HEADINGS = ("Model", "AllSpots", "FilteredTracks", "Tracks")


class _Elements(ContentHandler):
    """Keeps the few numbers that matter of each element as it streams past, and builds no tree."""

    def __init__(self) -> None:
        self.root = ""
        self.numbers = {tag: array("d") for tag in _ATTRIBUTES}
        self.headings: dict[str, dict[str, str]] = {}
        self.track_starts = array("q")  # how many edges, or detections, come before each track
        self.declared_spots = array("d")

    def startElement(self, name: str, attrs: Any) -> None:
        self.root = self.root or name
        if self.root not in ("TrackMate", "Tracks"):
            raise NoTracksError(f"This XML (<{self.root}>) is not TrackMate's. {ADVICE}")
        for attribute in _ATTRIBUTES.get(name, ()):
            read = frame_number if attribute in _FRAMES else finite_number
            self.numbers[name].append(read(attribute, attrs.get(attribute)))
        if name == "Track":
            self.track_starts.append(self.count("Edge"))
        elif name == "particle":
            self.track_starts.append(self.count("detection"))
            self.declared_spots.append(_declared(attrs, "nSpots"))
        elif name in _HEADINGS:
            self.headings[name] = dict(attrs)

    def count(self, tag: str) -> int:
        """How many elements with this tag have been seen."""
        return len(self.numbers[tag]) // len(_ATTRIBUTES[tag])

    def table(self, tag: str) -> pd.DataFrame:
        """One row per element with this tag."""
        names = _ATTRIBUTES[tag]
        return pd.DataFrame(np.asarray(self.numbers[tag]).reshape(-1, len(names)), columns=names)

    def owners(self, tag: str) -> np.ndarray:
        """The position of the track that holds each edge or detection, or -1 for none."""
        return np.searchsorted(self.track_starts, np.arange(self.count(tag)), side="right") - 1


def read(path: Path) -> Points:
    """Read either kind of XML, in little memory however large it is."""
    elements = _Elements()
    parser = sax.make_parser()
    parser.setContentHandler(elements)
    try:
        for chunk in text.stream(path):
            parser.feed(chunk if elements.root else chunk.lstrip("\ufeff \t\r\n"))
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


def _declared(attributes: Any, name: str) -> float:
    """A count that the file declares, or NaN."""
    value = attributes.get(name, "")
    return float(value) if value.isdecimal() else np.nan


def _miscounts(things: str, declared: float, held: int) -> list[str]:
    if np.isnan(declared) or declared == held:
        return []
    return [f"the file declares {declared:,.0f} {things} but holds {held:,}"]


def _particles(elements: _Elements) -> Points:
    heading = elements.headings["Tracks"]
    detections = elements.table("detection")
    track = elements.owners("detection")
    if not len(track) or track[0] < 0:
        raise ValueError(f"The file holds no tracks. {ADVICE}")
    count = len(elements.track_starts)
    notes = [f"format: {TRACKS_NAME}", *_miscounts("tracks", _declared(heading, "nTracks"), count)]

    is_branched = np.bincount(track, minlength=count) < elements.declared_spots
    kept = ~is_branched[track]
    if not kept.any():
        raise ValueError(
            "Every track has fewer detections than its nSpots, so it is branched, and this export "
            f"mixes up its branches. Read the saved model: {LINKS_ADVICE}."
        )
    if is_branched.any():
        notes.append(
            f"left out {is_branched.sum():,} branched tracks, whose branches this export mixes up; "
            f"{LINKS_ADVICE}"
        )
    interval = float(pd.to_numeric(heading.get("frameInterval", ""), errors="coerce"))
    return Points(
        format=TRACKS_NAME,
        track=track[kept],
        ids=np.arange(count),
        frames=detections["t"].to_numpy(np.int64)[kept],
        axes=[detections[axis].to_numpy()[kept] for axis in "xyz"],
        units=[heading.get("spaceUnits", "")] * 3,
        interval=stated_interval(interval, heading.get("timeUnits", "")),
        notes=notes,
        links_advice=LINKS_ADVICE,
    )


def _model(elements: _Elements) -> Points:
    spots = elements.table("Spot")
    declared = _declared(elements.headings.get("AllSpots", {}), "nspots")
    notes = [f"format: {MODEL_NAME}", *_miscounts("spots", declared, len(spots))]
    edges, edge_tracks = _visible_edges(elements, notes)

    spot_ids = pd.Index(spots["ID"])
    if not spot_ids.is_unique:
        raise ValueError(f"Two spots have the ID {spot_ids[spot_ids.duplicated()][0]:.0f}.")
    ends = spot_ids.get_indexer(edges.ravel())
    if (ends < 0).any():
        raise ValueError(f"A link names spot {edges.flat[ends.argmin()]:.0f}, which is absent.")
    linked_rows, ends = np.unique(ends, return_inverse=True)
    if len(linked_rows) < len(spots):
        notes.append(
            f"left out {len(spots) - len(linked_rows):,} spots that are untracked or hidden"
        )
    spots = spots.iloc[linked_rows]
    links = ends.reshape(-1, 2).T

    ids, edge_track = np.unique(edge_tracks, return_inverse=True)
    track = np.empty(len(spots), int)
    track[links] = edge_track
    frames = spots["FRAME"].to_numpy(np.int64)
    model = elements.headings.get("Model", {})
    times = spots["POSITION_T"].to_numpy()
    return Points(
        format=MODEL_NAME,
        track=track,
        ids=ids,
        frames=frames,
        axes=[spots[f"POSITION_{axis}"].to_numpy() for axis in "XYZ"],
        units=[model.get("spatialunits", "")] * 3,
        interval=interval_between(track, frames, times, model.get("timeunits", "")),
        notes=notes,
        links=forwards(links, frames),
    )


def _visible_edges(elements: _Elements, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The two spots of each link in a track that passes the filters, and that track's ID."""
    ids = elements.table("Track")["TRACK_ID"].to_numpy(np.int64)
    is_shown = np.ones(len(ids), bool)
    if "FilteredTracks" in elements.headings:
        is_shown = np.isin(ids, elements.table("TrackID"))
    owners = elements.owners("Edge")
    kept = np.append(is_shown, False)[owners]  # an edge in no track has the owner -1
    if not kept.any():
        raise ValueError(f"The file holds no tracks that pass its filters. {ADVICE}")
    if not is_shown.all():
        notes.append(
            f"left out {np.count_nonzero(~is_shown):,} tracks that TrackMate's filters hide"
        )
    return elements.table("Edge").to_numpy()[kept], ids[owners[kept]]
