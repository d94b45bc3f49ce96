"""The marks on a figure are the data: all of them, or else the figure says what is missing."""

import math
from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex
from matplotlib.text import Text

import cellmotility as cm
from cellmotility.plots import colors
from cellmotility.plots.labels import number

AWKWARD = ["$a^$", "_hidden", "costs \\$5", "100%"]


def walks(count, frames=8, **labels):
    tracks = cm.gaussian_walk(range(1, frames + 1), count)
    labels = {name: np.resize(np.array(values, object), count) for name, values in labels.items()}
    return replace(tracks, positions=tracks.positions + 100, labels=labels)


def named_lines(ax):
    return {line.get_label(): line for line in ax.lines if not line.get_label().startswith("_")}


def notes(ax):
    return [text.get_text() for text in ax.texts]


def strip_dots(ax):
    strips = [each for each in ax.collections if isinstance(each, PathCollection)]
    return np.concatenate([each.get_offsets() for each in strips])


def test_tracks_start_at_the_origin_in_the_plane_asked_for():
    tracks = walks(5)
    lines = tracks.plot(plane="xz").collections[0].get_segments()
    expected = tracks.positions.reshape(5, -1, 3)[:, :, [0, 2]] - 100
    np.testing.assert_allclose(lines, expected, atol=1e-12)


def test_tracks_in_place_stay_there_and_every_marked_point_is_drawn():
    tracks = walks(6)
    marked = tracks.positions[:, 2] > 101
    ax = cm.plots.in_place(tracks, plane="xz", marked=marked, marked_label="border", most=2)
    np.testing.assert_array_equal(ax.collections[0].get_segments()[0], tracks[0].positions[:, ::2])
    np.testing.assert_array_equal(
        named_lines(ax)["border"].get_xydata(), tracks.positions[marked, ::2]
    )


def test_each_track_has_the_colour_of_its_label_even_if_that_is_missing():
    tracks = walks(6, condition=["b", "a", None])
    ax = tracks.plot(by="condition")
    key = {name: to_hex(line.get_color()) for name, line in named_lines(ax).items()}
    lines = ax.collections[0]
    for points, color in zip(lines.get_segments(), lines.get_colors(), strict=True):
        position = np.abs(tracks.net_displacements[:, 0] - points[-1, 0]).argmin()
        assert to_hex(color) == key[tracks.labels["condition"][position] or "no label"]
    assert len(set(key.values())) == 3


@pytest.mark.parametrize("draw", [cm.plots.from_origin, lambda t, **o: cm.tamsd(t).plot(**o)])
def test_a_sample_of_many_tracks_is_announced(draw):
    tracks = walks(1200)
    ax = draw(tracks)
    assert len(ax.collections[0].get_segments()) == 500
    assert notes(ax) == ["500 of 1,200 tracks drawn"]
    ax = draw(tracks, most=None)
    assert len(ax.collections[0].get_segments()) == 1200
    assert notes(ax) == []


def test_the_tamsd_shows_its_mean_its_fit_and_a_slope_of_one():
    msd = cm.tamsd(cm.gaussian_walk(np.arange(1, 21) ** 1.5, 30))
    fit = msd.fit()
    lines = named_lines(msd.plot(fit=fit))
    np.testing.assert_allclose(lines["mean of 30 tracks"].get_ydata(), msd.mean)
    np.testing.assert_allclose(
        lines[f"power law, α = {fit.alpha.value:.2f}"].get_ydata(), fit.fitted
    )
    np.testing.assert_allclose(lines["diffusion, α = 1"].get_ydata(), msd.mean[0] * msd.lags)


@pytest.mark.parametrize("count", [7, 9, 20])
def test_every_curve_is_drawn_in_a_colour_of_its_own(count):
    msds = {f"dish {k}": cm.tamsd(cm.gaussian_walk(range(1, 9), 5, seed=k)) for k in range(count)}
    ax = cm.plots.tamsds(msds)
    lines = named_lines(ax)
    for name, msd in msds.items():
        np.testing.assert_allclose(lines[name].get_ydata(), msd.mean)
    assert len({to_hex(line.get_color()) for line in lines.values()}) == count
    assert [text.get_text() for text in ax.get_legend().texts] == list(msds)


def test_nine_densities_and_nine_mean_paths_are_all_drawn():
    draws = pd.DataFrame({"v": np.linspace(1, 2, 20)})
    (ax,) = cm.plots.marginals(cm.densities({f"g{k}": draws + k for k in range(9)}))
    path = cm.electrotaxis.prediction.mean_path(walks(5))
    for drawn in ax, cm.plots.mean_paths({f"g{k}": path for k in range(9)}):
        assert len({to_hex(line.get_color()) for line in named_lines(drawn).values()}) == 9


def test_a_condition_keeps_its_colour_from_panel_to_panel():
    tracks = walks(8, condition=["treated", "control"])
    backwards = dict(sorted(tracks.groupby("condition").items()))
    axes = [
        tracks.plot(by="condition"),
        cm.plots.tamsds({name: cm.tamsd(group) for name, group in backwards.items()}),
        cm.plots.over_time(cm.step_table(tracks), "speed", by="condition"),
    ]
    assert len({to_hex(named_lines(ax)["treated"].get_color()) for ax in axes}) == 1
    assert cm.plots.colors_for(["z"])["z"] == cm.plots.colors_for("xyz")["z"]


def test_the_palette_is_seaborns():
    import seaborn as sns

    assert {*colors.PALETTE, colors.GREY} <= set(sns.color_palette("colorblind").as_hex())


@pytest.mark.parametrize("projection", [None, "polar"])
def test_a_rose_is_round_on_any_axes_and_its_areas_count_tracks(projection):
    moves = [(1, 0)] * 4 + [(-1, 0)]
    tracks = cm.Tracks.from_array([[(0, 0), move] for move in moves], frame_interval=1)
    ax = cm.common_motion(tracks).plot(plt.figure().add_subplot(projection=projection))
    sectors = {
        round(math.degrees(bar.get_center()[0])): bar.get_height() ** 2 for bar in ax.patches
    }
    assert ax.name == "polar"
    assert {angle: area for angle, area in sectors.items() if area} == {0: 4, 180: 1}


def test_a_superplot_shows_cells_replicates_and_the_mean_of_replicates():
    cells = pd.DataFrame(
        {"condition": list("aaaabb"), "replicate": [1, 1, 1, 2, 1, 2], "v": [1, 2, 3, 10, 5, 7.0]}
    )
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    ax = cm.plots.superplot(cells, "v")
    dots = strip_dots(ax)
    assert sorted(dots[dots[:, 0] < 0.5, 1]) == [1, 2, 3, 10]
    assert sorted(dots[dots[:, 0] > 0.5, 1]) == [5, 7]
    assert named_lines(ax)["1"].get_ydata().tolist() == [2, 5]
    assert [bar[0, 1] for bar in ax.collections[-1].get_segments()] == [6, 6]
    np.testing.assert_array_equal(strip_dots(cm.plots.superplot(cells, "v")), dots)
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_a_crowded_superplot_says_so_and_still_averages_every_cell():
    cells = pd.DataFrame({"condition": "a", "replicate": 1, "v": np.arange(1200.0)})
    ax = cm.plots.superplot(cells, "v")
    assert len(strip_dots(ax)) == 500
    assert notes(ax) == ["500 of 1,200 cells drawn"]
    assert named_lines(ax)["1"].get_ydata().tolist() == [599.5]


def test_a_histogram_counts_every_value_and_names_the_missing():
    ax = cm.plots.distribution(pd.DataFrame({"alpha": [1, 1, 1, 2, np.nan]}), "alpha")
    assert ax.dataLim.y1 == 3
    assert notes(ax) == ["tracks with no value: 1"]


@pytest.mark.parametrize("values", [[np.nan] * 3, [1, 1 + 1e-16, 1 - 1e-16], [2.0]])
def test_a_column_with_no_spread_is_still_drawn(values):
    cells = pd.DataFrame({"condition": "a", "replicate": 1, "alpha": values})
    assert cm.plots.distribution(cells, "alpha", smooth=True).get_xlabel() == "exponent α"
    assert cm.plots.superplot(cells, "alpha").get_ylabel() == "exponent α"


def test_a_time_course_is_the_mean_over_cells():
    steps = pd.DataFrame({"t": [1, 1, 2, 2], "speed": [1, 3, 4, 8]})
    ax = cm.plots.over_time(steps, "speed")
    assert ax.lines[0].get_xydata().tolist() == [[1, 2], [2, 6]]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {1, 3, 4, 8}


@pytest.mark.parametrize("parse_math", [True, False])
def test_a_users_names_are_drawn_as_they_are_written(parse_math):
    tracks = walks(8, condition=AWKWARD, replicate=AWKWARD)
    cells = cm.track_metrics(tracks).assign(**tracks.labels)
    msds = {name: cm.tamsd(group) for name, group in tracks.groupby("condition").items()}
    with mpl.rc_context({"text.parse_math": parse_math}):
        figure, (a, b, c, d) = cm.plots.panels(2, 2)
        tracks.plot(a, by="condition")
        cm.plots.tamsds(msds, b)
        cm.plots.over_time(cm.step_table(tracks), "speed", c, by="condition")
        cm.plots.superplot(cells, "mean_speed", d)
        figure.draw_without_rendering()
    for texts in [*(ax.get_legend().texts for ax in (a, b, c, d)), d.get_xticklabels()]:
        rendered = [text._preprocess_math(text.get_text()) for text in texts]
        assert {(text.lstrip("\u200b"), maths) for text, maths in rendered} == {
            (name, False) for name in AWKWARD
        }


def test_our_own_maths_is_typeset_whatever_the_settings():
    with mpl.rc_context({"text.parse_math": False}):
        label = cm.curve_collapse(walks(20), [1, 4]).plot().xaxis.label
    assert isinstance(label, Text)
    assert label._preprocess_math(label.get_text())[1] is True


@pytest.mark.parametrize(
    ("value", "text"),
    [(1e-5, "10⁻⁵"), (-2.5e7, "−2.5×10⁷"), (1 / 3, "0.333"), (1e4, "10000"), (math.inf, "∞")],
)
def test_numbers_are_typeset(value, text):
    assert number(value) == text


def test_an_interval_with_no_upper_bound_ends_in_an_arrow():
    found = cm.fickian_crossover(cm.tamsd(walks(10, frames=40)))
    closed = named_lines(replace(found, time=cm.Estimate(5, 3, 9)).plot())
    assert list(closed["95% interval"].get_xdata()) == [3, 9]
    unbounded = named_lines(replace(found, time=cm.Estimate(5, 3, math.inf)).plot())
    assert "95% interval" not in unbounded
    assert unbounded["95% interval, no upper bound"].get_marker() == ">"


def test_runs_in_3d_keep_their_lengths_and_their_turn():
    track = cm.Tracks.from_array([[(0, 0, 0), (1, 0, 0), (0, 3, 4), (12, 3, 4)]], frame_interval=1)
    ax = cm.plots.first_runs(track, cm.coarse_grain(track, radius=4.5))
    corners = named_lines(ax)["runs"].get_xydata()
    np.testing.assert_allclose(corners, [(0, 0), (5, 0), (5, 12)], atol=1e-12)


@pytest.mark.parametrize(("quantity", "assumed"), [("turn", math.pi / 2), ("time", 60)])
def test_cells_whose_means_are_assumed_are_counted(quantity, assumed):
    moving = walks(10, frames=60)
    still = replace(moving[:3], positions=moving[:3].positions / 100)
    model = cm.run_and_tumble(cm.Tracks.join([moving, still]), radius=2)
    (inset,) = cm.plots.scaled_law(model, quantity).child_axes
    (bar,) = [bar for bar in inset.patches if abs(bar.get_height()) > 1e-9]
    assert inset.get_legend().texts[0].get_text() == "3 assumed"
    assert bar.get_x() <= assumed <= bar.get_x() + bar.get_width() + 1e-9
    assert bar.get_height() * bar.get_width() == pytest.approx(3 / 13)


def test_a_collapse_at_another_exponent_is_the_histogram_of_that_rescaling():
    tracks = walks(50)
    eta, density = named_lines(cm.curve_collapse(tracks, [1, 4]).plot(beta=1))["4 min"].get_data()
    width = eta[1] - eta[0]
    rescaled = tracks.displacements(4)[0][:, 0] / 4
    reach = (eta[0] - width / 2 - 1e-9, eta[-1] + width / 2 + 1e-9)
    expected, _ = np.histogram(rescaled, len(eta), reach, density=True)
    np.testing.assert_allclose(np.nan_to_num(density), expected, rtol=1e-6)


def test_a_track_in_3d_has_ticks_on_every_axis_but_none_at_the_corners():
    ax = cm.plots.path(walks(1, frames=40), in_3d=True)
    for axis in ax.xaxis, ax.yaxis, ax.zaxis:
        places = np.interp(axis.get_ticklocs(), axis.get_view_interval(), [0, 1])
        assert len(places) >= 2
        assert np.all((places > 0.05) & (places < 0.95))


def test_the_joint_histogram_holds_every_step():
    fit = cm.superstatistics(walks(1, frames=20), p_min=1e-7, radius=2)
    assert fit.plot().collections[0].get_array().sum() == len(fit.steps)


def test_a_posterior_stops_at_its_priors_bound_with_its_full_height():
    samples = pd.DataFrame({"D": np.linspace(0.3, 0.5, 2000), "delta_w": np.logspace(-4, 0, 2000)})
    posterior = cm.Posterior(samples, 0, 0, pd.DataFrame(), {"prior": {"D": 0.5, "delta_w": 5}})
    bounded, wide = posterior.plot(log=["delta_w"])
    assert bounded.lines[0].get_xydata()[-1] == pytest.approx([0.5, 1 / 0.2], rel=0.01)
    assert wide.get_xscale() == "log"
    assert np.interp(0.01, *wide.lines[0].get_data()) == pytest.approx(1 / 4, rel=0.01)


def test_a_missing_column_or_label_is_named():
    with pytest.raises(ValueError, match="no column 'condition'"):
        cm.plots.superplot(cm.track_metrics(walks(3)), "mean_speed")
    with pytest.raises(ValueError, match="no label 'dose'"):
        walks(3, condition=["a"]).plot(by="dose")
    with pytest.raises(ValueError, match="plane must be two of the tracks' axes, xy"):
        walks(3).in_plane().plot(plane="xz")
