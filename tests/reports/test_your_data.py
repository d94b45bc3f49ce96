"""The two commands from end to end, and the sentences that open their reports."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import cellmotility as cm
from cellmotility.cli import app
from cellmotility.measures.shared_motion import own_spreading
from cellmotility.models.processes import gaussian_walk
from cellmotility.reports import findings

LAGS = np.arange(1, 25)


def command(*words):
    return CliRunner().invoke(app, [str(word) for word in words])


def walks(msd=LAGS, count=300, seed=0, drift=0.0, noise=0.0, scale=1.0):
    tracks, rng = gaussian_walk(msd, count, 2, seed), np.random.default_rng(seed + 100)
    positions = scale * tracks.positions + rng.normal(0, noise, tracks.positions.shape)
    positions += np.outer(tracks.frames, [drift, 0])
    positions += rng.uniform(0, 500, (count, 2))[tracks.track_index]
    return replace(tracks, positions=positions, simulated=False)


def spreading(tracks):
    unsteady = bool(cm.check_quality(tracks).unsteady)
    own = None
    if unsteady or cm.common_motion(tracks).directed.estimate.low > 0:
        own = own_spreading(tracks, 12, unsteady, bootstraps=200, seed=0)
    noisy = cm.persistent_walk(tracks, bootstraps=200).noisy
    return findings.spreading(cm.tamsd(tracks).fit(), own, noisy)


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ({}, "No: .* A random walk has 1.$"),
        ({"msd": LAGS**1.5}, "Yes: .* has 1.$"),
        ({"msd": LAGS**1.5, "drift": 1}, "is not the only cause"),
        ({"drift": 0.5}, "shared motion is the cause"),
        ({"noise": 1}, "No: .* Localisation noise .* may be higher"),
        ({"count": 3}, "Undecided: .* too few tracks"),
    ],
)
def test_the_sentence_on_spreading(design, words):
    assert re.search(words, spreading(walks(**design)))


def test_a_stage_that_drifts_out_and_back_is_not_taken_for_super_diffusion():
    tracks = walks()
    moved = replace(tracks, positions=tracks.positions + abs(tracks.frames - 12)[:, None])
    assert "shared motion is the cause" in spreading(moved)


def test_the_sentences_on_direction_and_shape():
    def direction(tracks):
        return findings.direction(cm.common_motion(tracks), cm.check_quality(tracks))

    assert "direction? No" in direction(walks(count=1000))
    assert "direction? Yes" in direction(walks(drift=0.2))
    tracks = walks(count=1000)
    assert "? No" in findings.gaussianity(cm.displacement_laws(tracks, [1], "x", 99))
    mixed = replace(
        tracks, positions=tracks.positions * (1 + 3 * (tracks.track_index % 2))[:, None]
    )
    assert "? Yes" in findings.gaussianity(cm.displacement_laws(mixed, [1], "x", 99))


def test_report(tmp_path):
    file, out = tmp_path / "&lt$a_$.csv", tmp_path / "out"
    tracks = walks(LAGS**1.5, 40, drift=2)
    tracks.to_frame().drop(columns="t").assign(track=lambda t: "=" + t.track.astype(str)).to_csv(
        file, index=False
    )
    result = command("report", file, "--frame-interval", "30 s", "--pixel-size", 1, "--out", out)
    assert result.exit_code == 0, result.output
    assert "direction? Yes" in result.output and "super-diffusive? Yes" in result.output
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "&amp;lt$a_$.csv" in page and "was skipped" not in page
    table = pd.read_csv(out / "tracks.csv").set_index("track")
    assert table.mean_speed["'=7"] == pytest.approx(2 * cm.track_metrics(tracks).mean_speed[7])
    assert len(list(out.glob("figures/*.pdf"))) == page.count("<img") == 14
    assert table[["run_length", "persistence", "activity"]].notna().all(axis=None)
    assert "every 30 s" in page and "0.5 min" not in page and "p_min" not in page
    order = [
        result.output.index(word) for word in ("speed", "straightness", "arrest", "motility", "α")
    ]
    assert order == sorted(order)


def test_compare(tmp_path):
    lines = ["file,condition,replicate"]
    for mouse in range(6):
        fast = mouse >= 3
        walks(count=12, seed=mouse, scale=1 + fast).to_csv(tmp_path / f"{mouse}.csv")
        lines.append(f"{mouse}.csv,{'<b>$fast^$' if fast else '-/-'},_m{mouse}")
    (tmp_path / "sheet.csv").write_text("\n".join(lines))
    result = command("compare", tmp_path / "sheet.csv", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert "“<b>$fast^$” against “-/-” (3 and 3 replicates): they differ" in result.output
    assert "<b>" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    table = pd.read_csv(tmp_path / "out" / "comparison.csv").set_index("measure")
    speed = table.loc["mean_speed"]
    assert (speed.n, speed.control) == (3, "'-/-") and speed.low < np.pi**0.5 / 2 < speed.high
    assert (table.difference[["diffusivity", "activity"]] > 0).all()
    assert table.difference["run_time"] < 0
    assert pd.read_csv(tmp_path / "out" / "tracks.csv").activity.notna().all()
