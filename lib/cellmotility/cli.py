"""The command line. Commands import what they need when they run, so `--help` is instant."""

import ast
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from cellmotility import paths
from cellmotility.reproduce.profiles import DEFAULT_SEED

app = typer.Typer(
    help="Statistics and models of cell motility.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
Profile = StrEnum("Profile", ["quick", "paper"])
Data = StrEnum("Data", ["auto", "measured", "simulated"])
Seed = Annotated[int, Option(min=0)]
READER_OPTIONS = {
    "frame_interval": '--frame-interval "20 s"',
    "pixel_size": "--pixel-size SIZE or --pixel-size X,Y,Z",
    "columns": "--column ROLE=NAME",
    "sheet": "--sheet NAME",
    "labels": "--label NAME",
}
"""The arguments of `read_tracks`, and how each is written on the command line."""


@contextmanager
def plain_errors(*arguments: str) -> Iterator[None]:
    """A mistake in the input ends with its message, not a traceback.

    If the message asks for one of the reader's `arguments`, the command's option is named too.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # an α must not fail a run on an old console
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except (ValueError, OSError) as error:
        asked = [
            f"{name} is {READER_OPTIONS[name]}" for name in arguments if f"{name}=" in str(error)
        ]
        hint = f" On the command line, {', and '.join(asked)}." if asked else ""
        print(f"Error: {error}{hint}", file=sys.stderr)
        raise typer.Exit(1) from None


def _overrides(words: list[str]) -> dict[str, Any]:
    """`-p NAME VALUE` pairs. A value is a Python literal if it reads as one, and text otherwise."""
    values = {}
    for start in range(0, len(words), 3):
        flag, *pair = words[start : start + 3]
        if flag != "-p" or len(pair) != 2:
            raise ValueError(f"Cannot read {' '.join([flag, *pair])!r}: expected -p NAME VALUE.")
        try:
            value = ast.literal_eval(pair[1])
        except (ValueError, SyntaxError):
            value = pair[1]
        values[pair[0]] = int(value) if isinstance(value, float) and value.is_integer() else value
    return values


# Typer has no option that repeats with two values, so -p arrives among the extra words.
@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def reproduce(
    context: typer.Context,
    profile: Annotated[Profile, Option(help="quick, or the papers' own settings.")] = Profile.quick,
    only: Annotated[list[str] | None, Option(help="One notebook or paper. Repeatable.")] = None,
    seed: Seed = DEFAULT_SEED,
    data: Annotated[Data, Option(help="auto falls back on simulated stand-ins.")] = Data.auto,
    out: Annotated[Path | None, Option(help="Where to write.  [default: build]")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
) -> None:
    """Regenerate both papers' figures and tables. -p NAME VALUE sets a notebook parameter."""
    with plain_errors():
        overrides = _overrides(context.args)
        from cellmotility.reproduce.runner import reproduce

        out = out or paths.default_out()
        reproduce(out, profile.value, seed, data.value, only or (), overrides, scheduler)


@app.command()
def notebooks(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy the notebooks out, as .ipynb and .py pairs, for editing."""
    with plain_errors():
        from cellmotility.reproduce.pairs import copy_out

        print(f"Wrote {copy_out(folder)} notebooks to {folder}.")


Files = Annotated[list[Path], Argument(help="Exports of a tracker, or folders of them.")]
FrameInterval = Annotated[str | None, Option(help='Such as "20 s" or "3 min".')]
PixelSize = Annotated[str | None, Option(help="µm a pixel: one number, or x,y,z.")]
Sheet = Annotated[str | None, Option(help="A workbook's sheet.")]
Column = Annotated[list[str] | None, Option(help="Such as track=Cell. Repeatable.")]
Label = Annotated[list[str] | None, Option(help="A column to keep. Repeatable.")]
Out = Annotated[Path, Option(help="The folder for the report.")]
Direction = Annotated[float, Option(help="Of the cue, in degrees from +x towards +y.")]
ArrestSpeed = Annotated[float, Option(help="µm/min below which a cell counts as arrested.")]


def _columns(pairs: list[str] | None) -> dict[str, str]:
    if any("=" not in pair for pair in pairs or ()):
        raise ValueError("Write --column as ROLE=NAME, such as track=Cell.")
    return dict(pair.split("=", 1) for pair in pairs or ())


@app.command()
def inspect(
    files: Files,
    frame_interval: FrameInterval = None,
    pixel_size: PixelSize = None,
    sheet: Sheet = None,
    column: Column = None,
    label: Label = None,
) -> None:
    """Show what is read from a file, what is converted and what is left out."""
    with plain_errors(*READER_OPTIONS):
        import cellmotility as cm

        columns = _columns(column)
        print(cm.read_tracks(files, frame_interval, pixel_size, sheet, columns, label or ()))


@app.command()
def report(
    files: Files,
    out: Out,
    frame_interval: FrameInterval = None,
    pixel_size: PixelSize = None,
    sheet: Sheet = None,
    column: Column = None,
    label: Label = None,
    direction: Direction = 0,
    arrest_speed: ArrestSpeed = 2,
    remove_drift: Annotated[
        bool, Option("--remove-drift", help="Subtract the references' motion, or else the mean.")
    ] = False,
    reference: Annotated[
        list[str] | None, Option(help="The ID of a track that is fixed, as a bead is. Repeatable.")
    ] = None,
    seed: Seed = DEFAULT_SEED,
) -> None:
    """How do my cells move? Quality checks, a table of tracks, and the models."""
    with plain_errors(*READER_OPTIONS):
        from cellmotility.reports.command import run_report
        from cellmotility.reports.motility import MotilityReport

        parameters = {
            "files": [str(file.expanduser().absolute()) for file in files],
            "frame_interval": frame_interval,
            "pixel_size": pixel_size,
            "sheet": sheet,
            "columns": _columns(column),
            "labels": label or [],
            "direction": direction,
            "arrest_speed": arrest_speed,
            "remove_drift": remove_drift,
            "references": reference or [],
            "seed": seed,
        }
        print(run_report(MotilityReport, parameters, out))


@app.command()
def compare(
    samples: Annotated[Path, Argument(help="A table of file, condition and replicate.")],
    out: Out,
    control: Annotated[str | None, Option(help="A condition.  [default: the first]")] = None,
    paired: Annotated[
        bool, Option("--paired", help="Replicates of one name are the same mouse, donor or day.")
    ] = False,
    measure: Annotated[list[str] | None, Option(help="Test only this. Repeatable.")] = None,
    frame_interval: FrameInterval = None,
    pixel_size: PixelSize = None,
    column: Column = None,
    direction: Direction = 0,
    arrest_speed: ArrestSpeed = 2,
    seed: Seed = DEFAULT_SEED,
) -> None:
    """Do my conditions differ? The sheet's own intervals and pixel sizes override the options."""
    with plain_errors("frame_interval", "pixel_size", "columns"):
        from cellmotility.reports.command import run_report
        from cellmotility.reports.comparison import ComparisonReport

        parameters = {
            "samples": str(samples.expanduser().absolute()),
            "control": control,
            "paired": paired,
            "measures": measure or [],
            "frame_interval": frame_interval,
            "pixel_size": pixel_size,
            "columns": _columns(column),
            "direction": direction,
            "arrest_speed": arrest_speed,
            "seed": seed,
        }
        print(run_report(ComparisonReport, parameters, out))


@app.command()
def electrotaxis(
    experiment: Annotated[Path, Argument(help="A TOML file that names the tracks and fields.")],
    out: Out,
    seed: Seed = DEFAULT_SEED,
) -> None:
    """How does the field steer my cells? Fit and rank the 16 models."""
    with plain_errors():
        from cellmotility.reports.command import run_report
        from cellmotility.reports.electrotaxis import ElectrotaxisReport

        parameters = {"experiment_file": str(experiment.expanduser().absolute()), "seed": seed}
        print(run_report(ElectrotaxisReport, parameters, out))


@app.command()
def fetch(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Put the measured data sets in a folder, for the worked examples or for use offline."""
    with plain_errors():
        from cellmotility.tracks.datasets import copy_all

        copy_all(folder)
