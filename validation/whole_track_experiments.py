"""The simulated experiments on which `whole_track_fit.py` tries the whole-track fit."""

from dataclasses import dataclass, replace

import numpy as np

from cellmotility.models.electrotaxis import Field, Protocol
from cellmotility.models.electrotaxis.protocol import Recording
from cellmotility.models.electrotaxis.whole_track.population import Population
from whole_track_twin import as_tracks, complex_normal, twin_cells

CORNEAL_LIKE = Population(
    v=1.1,
    delta_w=0.5,
    D=0.01,
    jitter=0.8,
    localisation=0.7,
    bursts=0.4,
    speed_spread=0.28,
    coupling=0.4,
    noise_spread=0.17,
)
STEADY = CORNEAL_LIKE._replace(v=1.6, delta_w=3, D=0.02, jitter=0.3, localisation=0.5)
UNEVEN = CORNEAL_LIKE._replace(speed_spread=0.4, speed_skew=0.6, pace_spread=0.7, pace_time=15)
SHORT = Population(
    v=4,
    delta_w=0.3,
    D=0.2,
    jitter=1.5,
    localisation=0.5,
    bursts=0.6,
    speed_spread=0.35,
    coupling=0.5,
    noise_spread=0.2,
    immobile_share=0.2,
    immobile_jitter=0.1,
    immobile_localisation=0.2,
    immobile_spread=0.5,
)

# The paper's training data: two controls of five hours, and two dishes with a field from 60 min.
CONTROL = Protocol(frames=60, settled=True)
EXPOSED = Protocol(Field.of({60: (1, 0)}), frames=36, settled=True)
CORNEAL_DISHES = ((CONTROL, 27), (CONTROL, 26), (EXPOSED, 26), (EXPOSED, 30))
SHORT_DISHES = (
    (Protocol(frames=29, frame_interval=1, settled=True), 150),
    (Protocol(Field.of({0: (1.5, 0)}), frames=29, frame_interval=1, settled=True), 150),
)

SPEED_BETWEEN_DISHES = 0.15  # the sd of the logarithm
NOISE_BETWEEN_DISHES = 0.15
DRIFT = 0.04  # the sd of each component, as a share of v
MEAN_TRACK = 14  # frames, where the tracks are ragged
MISSED = 0.05  # the share of their points that is lost
WILD_SHARE = 0.01
WILD_SIZE = 40  # µm: the sd of each coordinate of a wild point, which is four typical steps


@dataclass(frozen=True)
class Resting:
    """Cells that switch at random between two speeds, which no pace of the model does."""

    stop: float  # the chance in each frame
    start: float
    slow: float  # the two speeds, as multiples of the cell's own
    fast: float

    def factors(self, cells, frames, rng):
        is_resting = rng.random(cells) < self.stop / (self.stop + self.start)
        columns = []
        for _ in range(frames):
            is_resting ^= rng.random(cells) < np.where(is_resting, self.start, self.stop)
            columns.append(np.where(is_resting, self.slow, self.fast))
        return np.column_stack(columns)


@dataclass(frozen=True)
class Experiment:
    """Cells, the dishes that they are in, and what goes wrong."""

    cells: Population
    dishes: tuple = CORNEAL_DISHES
    ragged: bool = False
    resting: Resting | None = None
    wild: bool = False

    def with_effect(self, **gammas):
        return replace(self, cells=self.cells._replace(**gammas))

    @property
    def model(self):
        digits = "".join(digit for digit in "1234" if getattr(self.cells, f"gamma{digit}"))
        return f"g{digits}" if digits else "none"

    def film(self, rng):
        """Return the recordings. The dishes differ, and their geometric mean is `cells`."""
        count = len(self.dishes)
        speeds = rng.normal(0, SPEED_BETWEEN_DISHES, count)
        noises = rng.normal(0, NOISE_BETWEEN_DISHES, count)
        recordings = []
        for number, (protocol, cells) in enumerate(self.dishes):
            noise = np.exp(noises[number] - noises.mean())
            own = self.cells._replace(
                v=self.cells.v * np.exp(speeds[number] - speeds.mean()),
                jitter=self.cells.jitter * noise**2,
                localisation=self.cells.localisation * noise,
                drift_x=rng.normal(0, DRIFT * self.cells.v),
                drift_y=rng.normal(0, DRIFT * self.cells.v),
            )
            tracks = self._tracks(own, protocol, cells, rng)
            recordings.append(Recording(f"simulated dish {number + 1}", tracks, protocol.field))
        return recordings

    def _tracks(self, population, protocol, cells, rng):
        running = self.resting and self.resting.factors(cells, protocol.frames, rng)
        positions, _, _ = twin_cells(population, protocol, cells, rng, running)
        if self.wild:
            is_wild = rng.random(positions.shape) < WILD_SHARE
            positions += is_wild * WILD_SIZE * complex_normal(rng, *positions.shape)
        tracks = as_tracks(positions, protocol)
        if not self.ragged:
            return tracks
        first = rng.integers(-MEAN_TRACK, protocol.frames - 1, cells).clip(0)
        last = first + rng.geometric(1 / MEAN_TRACK, cells)
        own = tracks.track_index
        is_seen = (tracks.frames >= first[own]) & (tracks.frames <= last[own])
        is_lost = (rng.random(len(own)) < MISSED) & (tracks.frames > first[own])
        return tracks.only_points(is_seen & ~is_lost)


PLAIN = Experiment(CORNEAL_LIKE)
STEERED = PLAIN.with_effect(gamma4=3)
TEN_TIMES = tuple((protocol, 10 * cells) for protocol, cells in CORNEAL_DISHES)

# Each part's experiment, and how many times a full validation runs it.
PARTS = {
    "corneal-like": (PLAIN.with_effect(gamma4=5), 100),
    "steady": (Experiment(STEADY).with_effect(gamma4=2), 100),
    "short": (Experiment(SHORT, SHORT_DISHES, ragged=True).with_effect(gamma4=1), 100),
    "no effect": (PLAIN, 20),
    "gamma1": (PLAIN.with_effect(gamma1=0.3), 20),
    "gamma2": (PLAIN.with_effect(gamma2=0.3), 20),
    "gamma3": (PLAIN.with_effect(gamma3=0.3), 20),
    "gamma4": (STEERED, 20),
    "uneven": (Experiment(UNEVEN).with_effect(gamma4=3), 40),
    "half at rest": (replace(STEERED, resting=Resting(0.15, 0.15, 0.1, 1.5)), 20),
    "rare stops": (replace(STEERED, resting=Resting(0.04, 0.16, 0, 1.25)), 10),
    "brief runs": (replace(STEERED, resting=Resting(0.5, 0.25, 0, 2.5)), 10),
    "long spells": (replace(STEERED, resting=Resting(0.04, 0.04, 0.2, 1.5)), 10),
    "slight slowing": (replace(STEERED, resting=Resting(0.2, 0.2, 0.65, 1.35)), 10),
    "resting, unsteered": (replace(PLAIN, resting=Resting(0.15, 0.15, 0.1, 1.5)), 10),
    "wild": (replace(STEERED, wild=True), 20),
    "ten times": (replace(PLAIN, dishes=TEN_TIMES).with_effect(gamma4=5), 10),
}
