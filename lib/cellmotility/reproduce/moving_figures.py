"""Figures that move: one that follows sliders, and one that plays by itself.

Both reach the notebook as an ordinary PNG, so they show wherever a notebook is read.
"""

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import ipywidgets
from IPython.display import Image, display
from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure

from cellmotility import live

DPI = 110  # a little coarser than a saved figure, since each move draws it anew
FRAMES_PER_SECOND = 1.5  # slow enough to read a title


def still(figure: Figure, caption: str) -> Image:
    """Return the figure as it stands, for display."""
    png = BytesIO()
    figure.savefig(png, format="png", dpi=DPI)
    # A stated size keeps the page from jumping while one picture replaces another.
    width, height = (int(DPI * inches) for inches in figure.get_size_inches())
    return Image(png.getvalue(), alt=caption, width=width, height=height)


def follow_sliders(
    figure: Figure,
    draw: Callable[..., object],
    choices: Mapping[str, Sequence[float]],
    start: Sequence[float] | None,
    caption: str,
) -> None:
    """Show the figure, and redraw it whenever a slider moves. See `Run.slider`."""
    if start is None:
        start = [values[len(values) // 2] for values in choices.values()]
    sliders = [
        _slider(label, values, first)
        for (label, values), first in zip(choices.items(), start, strict=True)
    ]

    def picture() -> Image:
        _redraw(figure, draw, [slider.value for slider in sliders])
        return still(figure, caption)

    if live.running_cell():
        display(ipywidgets.Box(sliders, layout={"flex_flow": "row wrap"}))
    else:  # A stored slider would have no kernel behind it, so we say where it stands.
        settings = [f"{slider.description} = {slider.label}" for slider in sliders]
        print(f"Run this cell in JupyterLab for sliders. Here {', '.join(settings)}.")
    shown = display(picture(), display_id=True)
    for slider in sliders:
        slider.observe(lambda _: shown.update(picture()), "value")


def animated_png(figure: Figure, draw: Callable[..., object], frames: Iterable[Any]) -> bytes:
    """Return a PNG that plays the frames in a loop. See `Run.animate`."""
    writer = PillowWriter(fps=FRAMES_PER_SECOND)  # type: ignore[arg-type]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "frames.png"
        with writer.saving(figure, file, DPI):
            for frame in frames:
                _redraw(figure, draw, [frame])
                writer.grab_frame()
        return file.read_bytes()


def _slider(label: str, values: Sequence[float], start: float) -> ipywidgets.SelectionSlider:
    nearest = min(range(len(values)), key=lambda index: abs(values[index] - start))
    options = [(f"{value:.3g}", value) for value in values]
    style = {"description_width": "initial"}
    return ipywidgets.SelectionSlider(
        options=options, index=nearest, description=label, style=style
    )


def _redraw(figure: Figure, draw: Callable[..., object], values: Sequence[Any]) -> None:
    """Replace what the panels show. Keeping their ticks and layout more than halves the time."""
    for ax in figure.axes:
        drawn = [*ax.lines, *ax.collections, *ax.patches, *ax.texts, *ax.images]
        for artist in drawn:
            artist.remove()
        ax.containers.clear()
        ax.set_prop_cycle(None)
        ax.relim()
    draw(*figure.axes, *values)
    if (engine := figure.get_layout_engine()) is not None:
        engine.execute(figure)
        figure.set_layout_engine(None)
