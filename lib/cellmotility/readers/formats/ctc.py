"""A folder of the Cell Tracking Challenge, which is recognised only to say how to convert it.

Its text file lists the lineages. The positions are in label images, which we do not read.
"""

from pathlib import Path

TRACK_FILES = ("man_track.txt", "res_track.txt")


def refuse(path: Path) -> None:
    """Raise an error if the path is such a folder or its text file."""
    places = [path / folder / name for folder in ("", "TRA") for name in TRACK_FILES]
    for file in [path, *places]:
        if file.name in TRACK_FILES and file.is_file():
            raise ValueError(
                f"{path.name}: This is the format of the Cell Tracking Challenge, whose positions "
                'are in its label images. Convert it to GEFF with pip install "geff[ctc]" and '
                f'geff convert-ctc "{file.parent}" tracks.geff, and then read tracks.geff.'
            )
