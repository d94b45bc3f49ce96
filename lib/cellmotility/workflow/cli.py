"""The command line. Commands import what they need when they run, so `--help` is instant."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from cellmotility import paths
from cellmotility.workflow.profiles import DEFAULT_SEED

app = typer.Typer(
    help="Statistics and models of cell motility.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
Profile = StrEnum("Profile", ["quick", "paper"])
Data = StrEnum("Data", ["auto", "measured", "simulated"])


@contextmanager
def plain_errors() -> Iterator[None]:
    """A mistake in the input ends with its message, not a traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None


def _overrides(words: list[str]) -> dict[str, Any]:
    """`-p NAME VALUE` pairs. A value is a Python literal if it reads as one, and text otherwise."""
    values = {}
    for start in range(0, len(words), 3):
        flag, *pair = words[start : start + 3]
        if flag != "-p" or len(pair) != 2:
            raise ValueError(f"Cannot read {' '.join([flag, *pair])!r}: expected -p NAME VALUE.")
        try:
            values[pair[0]] = ast.literal_eval(pair[1])
        except (ValueError, SyntaxError):
            values[pair[0]] = pair[1]
    return values


# Typer has no option that repeats with two values, so -p arrives among the extra words.
@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def reproduce(
    context: typer.Context,
    profile: Annotated[Profile, Option(help="quick, or the papers' own settings.")] = Profile.quick,
    only: Annotated[list[str] | None, Option(help="One notebook or paper. Repeatable.")] = None,
    seed: Annotated[int, Option(min=0)] = DEFAULT_SEED,
    data: Annotated[Data, Option(help="auto falls back on simulated stand-ins.")] = Data.auto,
    out: Annotated[Path | None, Option(help="Where to write.  [default: build]")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
) -> None:
    """Regenerate both papers' figures and tables. -p NAME VALUE sets a notebook parameter."""
    with plain_errors():
        overrides = _overrides(context.args)
        from cellmotility.workflow.reproduce import reproduce

        out = out or paths.default_out()
        reproduce(out, profile.value, seed, data.value, only or (), overrides, scheduler)


@app.command()
def notebooks(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy the notebooks out, as .ipynb and .py pairs, for editing."""
    with plain_errors():
        from cellmotility.workflow.notebooks import copy_out

        print(f"Wrote {copy_out(folder)} notebooks to {folder}.")


@app.command()
def inspect(
    files: Annotated[list[Path], Argument(help="Exports of a tracker, or folders of them.")],
    frame_interval: Annotated[str | None, Option(help='Such as "20 s" or "3 min".')] = None,
    pixel_size: Annotated[str | None, Option(help="µm a pixel: one number, or x,y,z.")] = None,
    sheet: Annotated[str | None, Option(help="A workbook's sheet.")] = None,
    column: Annotated[list[str] | None, Option(help="Such as track=Cell. Repeatable.")] = None,
    label: Annotated[list[str] | None, Option(help="A column to keep. Repeatable.")] = None,
) -> None:
    """Show what is read from a file, what is converted and what is left out."""
    with plain_errors():
        import cellmotility as cm

        if any("=" not in pair for pair in column or ()):
            raise ValueError("Write --column as ROLE=NAME, such as track=Cell.")
        columns = dict(pair.split("=", 1) for pair in column or ())
        print(cm.read_tracks(files, frame_interval, pixel_size, sheet, columns, label or ()))


@app.command()
def electrotaxis(
    experiment: Annotated[Path, Argument(help="A TOML file that names the tracks and fields.")],
    out: Annotated[Path, Option(help="The folder for the report.")],
    seed: Annotated[int, Option(min=0)] = DEFAULT_SEED,
) -> None:
    """How does the field steer my cells? Fit and rank the 16 models."""
    with plain_errors():
        from cellmotility.workflow.publishing import run_report

        parameters = {"experiment_file": str(experiment), "seed": seed}
        tables = ["steps_kept", "mechanisms", "models", "parameters"]
        print(run_report("03_electrotaxis", parameters, out, tables))


@app.command()
def fetch(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Put the measured data sets in a folder, for the worked examples or for use offline."""
    with plain_errors():
        from cellmotility.tracks.datasets import copy_all

        copy_all(folder)
