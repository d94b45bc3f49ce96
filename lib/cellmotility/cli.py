"""The command line. Commands import what they need when they run, so `--help` is instant."""

import ast
import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from cellmotility import paths
from cellmotility.live import OBJECTS_PER_COLLECTION
from cellmotility.readers.errors import arguments_of
from cellmotility.reports.second_process import SecondProcess, second_process
from cellmotility.reproduce.profiles import DEFAULT_SEED

if TYPE_CHECKING:
    from cellmotility.reports.report import Report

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
    "frame_step": "--frame-step N",
    "pixel_size": "--pixel-size SIZE or --pixel-size X,Y,Z",
    "columns": "--column ROLE=NAME or --column ROLE=NUMBER, once for each role (ROLE= for None)",
    "sheet": "--sheet NAME",
    "labels": "--label NAME",
}
"""The arguments of `read_tracks`, and how each is written on the command line."""


@app.callback()
def _set_up_process() -> None:
    # We spread the work over the cores ourselves, and OpenBLAS's threads would only compete.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # A last search, as Python ends, would take half a second.


@contextmanager
def plain_errors(*arguments: str) -> Iterator[None]:
    """End a mistake in the input with its message, and not with a traceback.

    If the error asks for one of the reader's `arguments`, the command's option is named too.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # an α must not fail a run on an old console
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except (ValueError, OSError) as error:
        asked = [name for name in arguments_of(error) if name in arguments]
        spellings = ", and ".join(f"{name} is {READER_OPTIONS[name]}" for name in asked)
        hint = f" On the command line, {spellings}." if asked else ""
        print(f"Error: {error}{hint}", file=sys.stderr)
        raise typer.Exit(1) from None


def _overrides(words: list[str]) -> dict[str, Any]:
    """Return the notebook parameters that `-p NAME VALUE` sets."""
    values = {}
    for start in range(0, len(words), 3):
        option = words[start : start + 3]
        match option:
            case ["-p", name, text]:
                values[name] = _value_of(text)
            case _:
                raise ValueError(f"Cannot read {' '.join(option)!r}: expected -p NAME VALUE.")
    return values


def _value_of(text: str) -> Any:
    """Return the Python literal that `text` spells, or else the text itself."""
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
    if isinstance(value, float) and value.is_integer():  # so that 1e3 can be a count
        return int(value)
    return value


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
FrameStep = Annotated[
    int | None, Option(min=1, help="How many of the file's frames make one --frame-interval.")
]
PixelSize = Annotated[str | None, Option(help="µm per pixel: one number, or x,y,z.")]
Sheet = Annotated[str | None, Option(help="A workbook's sheet.")]
Column = Annotated[
    list[str] | None,
    Option(help="A column's name or number, such as track=Cell or x=3. Repeatable."),
]
Label = Annotated[list[str] | None, Option(help="A column to keep. Repeatable.")]
Out = Annotated[Path, Option(help="The folder for the report.")]
Direction = Annotated[float, Option(help="Of the cue, in degrees from +x towards +y.")]
ArrestSpeed = Annotated[float | None, Option(help="µm/min below which a cell counts as arrested.")]
RemoveDrift = Annotated[
    bool, Option("--remove-drift", help="Subtract the references' motion, or else the mean.")
]
Reference = Annotated[
    list[str] | None,
    Option(help="immobile, or the ID of a fixed track (FILE:ID with several files). Repeatable."),
]
UseAllTracks = Annotated[
    bool, Option("--use-all-tracks", help="Choose the models' settings on all, not on a sample.")
]
MinPoints = Annotated[int | None, Option(min=1, help="Keep tracks with this many points or more.")]
MinDuration = Annotated[str | None, Option(help='Keep tracks that last this long, as in "5 min".')]
TimeWindow = Annotated[str | None, Option(help='Keep points within START:END, as in "10 min:1 h".')]
Region = Annotated[
    list[str] | None, Option(help="Keep points within limits in µm, as in x=0:500. Repeatable.")
]
Where = Annotated[
    list[str] | None, Option(help="Keep tracks by a column's value, as in mouse=m1. Repeatable.")
]
IgnoreZ = Annotated[bool, Option("--ignore-z", help="Project the tracks on the xy plane.")]
DropFlagged = Annotated[
    list[str] | None,
    Option(help="Drop tracks that are flagged jump, duplicate or immobile, or all. Repeatable."),
]


def _named(pairs: list[str] | None, usage: str) -> dict[str, list[str]]:
    """Return the values that a repeated option gives each name, as NAME=VALUE."""
    values: dict[str, list[str]] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise ValueError(f"Write {usage}.")
        values.setdefault(name, []).append(value)
    return values


def _once_each(pairs: list[str] | None, usage: str, kind: str) -> dict[str, str]:
    """Return the one value of each name. `kind` is what the names are."""
    values = _named(pairs, usage)
    for name, own in values.items():
        if len(own) > 1:
            raise ValueError(f"{usage.split()[0]} names {name} twice. Give each {kind} once.")
    return {name: own[0] for name, own in values.items()}


def _select(region: list[str] | None, where: list[str] | None, **others: Any) -> dict | None:
    """Return the filters that were given, as the arguments of `Tracks.select`."""
    filters = others | {
        "region": _once_each(region, "--region as AXIS=LOW:HIGH, such as x=0:500", "axis"),
        "where": _named(where, "--where as COLUMN=VALUE, such as mouse=m1"),
    }
    return {name: value for name, value in filters.items() if value} or None


def _columns(pairs: list[str] | None) -> dict[str, str] | None:
    """Return the column that each `--column ROLE=NAME` gives its role."""
    usage = "--column as ROLE=NAME or ROLE=NUMBER, such as track=Cell"
    return _once_each(pairs, usage, "role") or None


def _whole(path: Path) -> str:
    """Return a path that still holds when the report's notebook runs in another folder."""
    return str(path.expanduser().absolute())


def _write_report(
    kind: "type[Report]", out: Path, helper: SecondProcess | None = None, **options: Any
) -> None:
    """Run a report with the options that were given, and print its summary."""
    from cellmotility.reports.command import run_report

    given = {name: value for name, value in options.items() if value is not None}
    print(run_report(kind, given, out, helper))


@app.command()
def inspect(
    files: Files,
    frame_interval: FrameInterval = None,
    frame_step: FrameStep = None,
    pixel_size: PixelSize = None,
    sheet: Sheet = None,
    column: Column = None,
    label: Label = None,
) -> None:
    """Show what is read from a file, what is converted and what is left out."""
    with plain_errors(*READER_OPTIONS):
        import cellmotility as cm

        columns = _columns(column)
        labels = label or ()
        print(cm.read_tracks(files, frame_interval, pixel_size, sheet, columns, labels, frame_step))


@app.command()
def report(
    files: Files,
    out: Out,
    frame_interval: FrameInterval = None,
    frame_step: FrameStep = None,
    pixel_size: PixelSize = None,
    sheet: Sheet = None,
    column: Column = None,
    label: Label = None,
    min_points: MinPoints = None,
    min_duration: MinDuration = None,
    time_window: TimeWindow = None,
    region: Region = None,
    where: Where = None,
    ignore_z: IgnoreZ = False,
    drop_flagged: DropFlagged = None,
    direction: Direction = 0,
    arrest_speed: ArrestSpeed = None,
    remove_drift: RemoveDrift = False,
    reference: Reference = None,
    use_all_tracks: UseAllTracks = False,
    seed: Seed = DEFAULT_SEED,
) -> None:
    """How do my cells move? Quality checks, a table of tracks, and the models."""
    with plain_errors(*READER_OPTIONS), second_process("cellmotility.reports.motility") as helper:
        from cellmotility.reports.motility import MotilityReport

        _write_report(
            MotilityReport,
            out,
            helper,
            files=[_whole(file) for file in files],
            frame_interval=frame_interval,
            frame_step=frame_step,
            pixel_size=pixel_size,
            sheet=sheet,
            columns=_columns(column),
            labels=label,
            select=_select(
                region,
                where,
                min_points=min_points,
                min_duration=min_duration,
                time_window=time_window,
                ignore_z=ignore_z,
                drop_flagged=drop_flagged,
            ),
            direction=direction,
            arrest_speed=arrest_speed,
            remove_drift=remove_drift,
            references=reference,
            use_all_tracks=use_all_tracks,
            seed=seed,
        )


@app.command()
def compare(
    samples: Annotated[Path, Argument(help="A table of file, condition and replicate.")],
    out: Out,
    control: Annotated[str | None, Option(help="A condition.  [default: the first]")] = None,
    paired: Annotated[
        bool, Option("--paired", help="Replicates of one name are the same mouse, donor or day.")
    ] = False,
    factor: Annotated[str | None, Option(help="A column that is a second factor.")] = None,
    all_pairs: Annotated[bool, Option("--all-pairs", help="Compare every two conditions.")] = False,
    measure: Annotated[list[str] | None, Option(help="Test only this. Repeatable.")] = None,
    frame_interval: FrameInterval = None,
    frame_step: FrameStep = None,
    pixel_size: PixelSize = None,
    column: Column = None,
    min_points: MinPoints = None,
    min_duration: MinDuration = None,
    time_window: TimeWindow = None,
    region: Region = None,
    where: Where = None,
    ignore_z: IgnoreZ = False,
    drop_flagged: DropFlagged = None,
    direction: Annotated[
        float | None, Option(help="Of the cue, in degrees from +x towards +y.  [default: no cue]")
    ] = None,
    towards: Annotated[str | None, Option(help="A cue that is a point, as X,Y in µm.")] = None,
    arrest_speed: ArrestSpeed = None,
    remove_drift: RemoveDrift = False,
    reference: Reference = None,
    use_all_tracks: UseAllTracks = False,
    seed: Seed = DEFAULT_SEED,
) -> None:
    """Do my conditions differ? The sheet's own intervals and pixel sizes override the options."""
    with (
        plain_errors("frame_interval", "frame_step", "pixel_size", "columns"),
        second_process("cellmotility.reports.comparison") as helper,
    ):
        from cellmotility.reports.comparison import ComparisonReport

        _write_report(
            ComparisonReport,
            out,
            helper,
            samples=_whole(samples),
            control=control,
            paired=paired,
            factor=factor,
            all_pairs=all_pairs,
            measures=measure,
            frame_interval=frame_interval,
            frame_step=frame_step,
            pixel_size=pixel_size,
            columns=_columns(column),
            select=_select(
                region,
                where,
                min_points=min_points,
                min_duration=min_duration,
                time_window=time_window,
                ignore_z=ignore_z,
                drop_flagged=drop_flagged,
            ),
            direction=direction,
            towards=towards,
            arrest_speed=arrest_speed,
            remove_drift=remove_drift,
            references=reference,
            use_all_tracks=use_all_tracks,
            seed=seed,
        )


@app.command()
def electrotaxis(
    experiment: Annotated[Path, Argument(help="A TOML file that names the tracks and fields.")],
    out: Out,
    seed: Seed = DEFAULT_SEED,
) -> None:
    """How does the field steer my cells? Fit and rank the 16 models."""
    with plain_errors():
        from cellmotility.reports.electrotaxis import ElectrotaxisReport

        _write_report(ElectrotaxisReport, out, experiment_file=_whole(experiment), seed=seed)


@app.command()
def fetch(
    folder: Annotated[Path, Argument(help="Where to put them.")],
    everything: Annotated[bool, Option("--all", help="Add the HL-60 study, of 32 MB.")] = False,
) -> None:
    """Put the measured data sets in a folder, for the worked examples or for use offline."""
    with plain_errors():
        from cellmotility.tracks.datasets import copy_all

        copy_all(folder, everything)
