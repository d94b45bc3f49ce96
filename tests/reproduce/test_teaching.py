"""What a lecture shows beside its saved figures: captions, sliders, animations and findings."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from cellmotility import live, plots
from cellmotility.inference import Posterior
from cellmotility.reproduce import electrotaxis as paper
from cellmotility.reproduce import moving_figures
from cellmotility.reproduce.run import STAND_IN, Run


@pytest.fixture
def run(tmp_path):
    return Run("electrotaxis/test", "quick", 0, "simulated", tmp_path)


@pytest.fixture
def shown(monkeypatch):
    """The HTML that the notebook would show."""
    outputs = []
    monkeypatch.setattr(live, "show", lambda output: outputs.append(output["text/html"]))
    return outputs


def test_a_caption_has_the_papers_number_and_stays_text(run, shown):
    run.save_table(pd.DataFrame({"a": [1]}), "table_s2", "Cells of <b>.csv.", "made up")
    assert "<b>Table S2.</b> Cells of &lt;b&gt;.csv." in shown[0]


def test_findings_and_sliders_name_a_stand_in(run, shown):
    run.dataset("corneal/Ctrl-1")
    run.findings({"Is v < 1?": ("Yes.", "No.")})
    assert STAND_IN in shown[0] and "Is v &lt; 1?" in shown[0]

    calls = []
    run.slider(lambda *arguments: calls.append(arguments), {"R": [1, 2, 4]}, "", "cells", [3.5])
    ((ax, radius),) = calls
    assert radius == 4
    assert STAND_IN in ax.figure.get_supxlabel()


def test_each_frame_of_an_animation_replaces_the_one_before():
    def draw(ax, height):
        ax.plot([0, 1], [height, height])
        ax.scatter([0.5], [height])
        ax.set(xlim=(0, 1), ylim=(0, 3))

    figure, _ = plots.panels()
    film = Image.open(BytesIO(moving_figures.animated_png(figure, draw, [1, 2, 1])))
    frames = []
    for number in range(film.n_frames):
        film.seek(number)
        frames.append(np.array(film))
    assert film.format == "PNG" and len(frames) == 3
    assert np.array_equal(frames[0], frames[2])
    assert not np.array_equal(frames[0], frames[1])


@pytest.mark.parametrize("simulated", [False, True])
def test_the_authors_samples_are_dashed_and_never_set_beside_a_stand_in(
    run, monkeypatch, simulated
):
    ours = pd.DataFrame(np.linspace(1, 2, 30).reshape(10, 3), columns=["v", "delta_w", "D"])
    monkeypatch.setattr(paper, "published_samples", lambda model, data: 2 * ours)
    run.simulated = simulated
    key = ("combined", "control")
    fitted = {key: Posterior(ours, 0.0, 0.0, pd.DataFrame(), {})}
    _, axes = plots.panels(1, 3)
    paper.draw_marginals(run, fitted, {"ours": key}, axes)
    assert [line.get_linestyle() for line in axes[0].lines] == (["-"] if simulated else ["-", "--"])
    assert len({line.get_color() for line in axes[0].lines}) == 1
