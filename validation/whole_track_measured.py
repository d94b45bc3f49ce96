"""The whole-track fit on measured cells: `python validation/whole_track_measured.py [FOLDER]`.

It predicts the corneal cells' held-out reversal, and scores each ingredient on held-out cells.
FOLDER may hold further HL-60 dishes of Belliveau et al., as pairs of TrackMate tables that are
named NAME_0Vcm.csv and NAME_3Vcm.csv. Each pair is fitted and checked.
"""

import sys
from pathlib import Path

import cellmotility as cm
from cellmotility.models.electrotaxis import PAPER_FIELD, Field, compare_models, corneal_study
from cellmotility.models.electrotaxis.assessment import predictive_check
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.recordings import design
from cellmotility.models.electrotaxis.whole_track import held_out_scores

HL60_FIELDS = {"0Vcm": Field(), "3Vcm": Field.of({0: (1.5, 0)})}


def show(name, study):
    ranking = compare_models(study)
    check = predictive_check(study, ranking.best)
    print(f"\n{name}: best model {ranking.best.settings['model']}")
    print(f"  γ1 to γ4: {ranking.mechanisms().round(2).tolist()}")
    print(f"  {check.describe()}, z = {check.worst.z:.1f}")
    table = ranking.posteriors["g1234"].to_frame().set_index("parameter")[["mean", "sd"]]
    print(table.T.round(3).to_string(), flush=True)
    return ranking


def corneal():
    study = corneal_study()
    ranking = show("corneal cells up to 180 min", study)
    print(ranking.best)
    films = [cm.load_dataset(f"corneal/200mV-{number}") for number in (1, 2)]
    whole = design([Recording(each.name, each, PAPER_FIELD) for each in films]).study
    table = predictive_check(whole, ranking.best).table
    print(table.query("summary == 'Y1' or z.abs() > 3").round(1).to_string())
    print(held_out_scores(study.recordings).round(1))


def pair(folder, name):
    recordings = []
    for strength, field in HL60_FIELDS.items():
        tracks = cm.read_tracks(folder / f"{name}_{strength}.csv", frame_interval="60 s")
        recordings.append(Recording(strength, tracks, field))
    show(name, design(recordings).study)
    print(speeds_by_length(recordings).round(1))


def speeds_by_length(recordings):
    """The replicas give any speed to any track, but a tracker may lose the fast cells first."""
    tracks = cm.Tracks.join([each.tracks for each in recordings]).in_plane()
    cells = cm.track_metrics(tracks)
    is_long = (cells.points > cells.points.max() / 2).rename("lasts over half the film")
    return cells.groupby(is_long).step_speed.mean()


if __name__ == "__main__":
    corneal()
    for folder in map(Path, sys.argv[1:]):
        for control in sorted(folder.glob("*_0Vcm.csv")):
            pair(folder, control.name.removesuffix("_0Vcm.csv"))
