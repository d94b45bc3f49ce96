"""The coordinates in which the posterior is nearly Gaussian, and the priors in them.

Tracks show v p, never p. So the coordinates measure the polarity in units of its root mean square,
lengths in typical steps, times in frames, and fields in the strongest one. That also makes the
priors scale with the data. A quantity that may be zero has a softened logarithm, which is linear
in its square near zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cellmotility.models.electrotaxis.whole_track.dishes import Dish
from cellmotility.models.electrotaxis.whole_track.likelihood import mean_square_polarity
from cellmotility.models.electrotaxis.whole_track.population import Population

SOFT = 0.1  # the softened logarithm of x is log √(x² + SOFT²)
ZERO = float(np.log(SOFT))


class Coordinate(NamedTuple):
    """A Gaussian prior that is cut to a range, and how much dishes differ, if they do."""

    mean: float
    sd: float
    low: float = -np.inf
    high: float = np.inf
    between_dishes: float = 0.0  # an sd


SHALLOWEST_WELL = 0.001
DEEPEST_WELL = 25.0
MECHANISMS = ("gamma1", "gamma2", "gamma3", "gamma4")
DRIFTS = ("drift_x", "drift_y")
COORDINATES = {
    # log of the root mean square speed
    "speed": Coordinate(-0.5, 1.5, between_dishes=0.3),
    # log (1 + √ΔW)
    "depth": Coordinate(0.5, 1.0, np.log1p(SHALLOWEST_WELL**0.5), np.log1p(DEEPEST_WELL**0.5)),
    # log of D / E|p|²
    "rate": Coordinate(-2.5, 2.0, high=1.0),
    # the drag, as a share of the speed in the field
    "gamma1": Coordinate(0.0, 1.0, 0.0),
    # log (1 + γ2): with it, a faster dish and a greater γ2 trade along a straight line
    "gamma2": Coordinate(0.0, 1.0, 0.0),
    # γ3 / (1 + γ2)
    "gamma3": Coordinate(0.0, 1.0, 0.0),
    # γ4 √E|p|²
    "gamma4": Coordinate(0.0, 8.0, 0.0),
    # softened log of the sd that jitter and localisation add to each component of a step
    "noise": Coordinate(-1.2, 1.5, ZERO, between_dishes=0.3),
    # the share of that variance that is localisation error
    "error_share": Coordinate(0.5, 1.0, 0.0, 1.0),
    # log (1 + bursts²)
    "bursts": Coordinate(0.0, 0.7, 0.0, 2.0),
    "speed_spread": Coordinate(-1.2, 1.0, ZERO, 0.5),
    "speed_skew": Coordinate(0.0, 0.7, 0.0, 1.0),
    # log (1 + pace_spread²)
    "pace": Coordinate(0.0, 1.0, 0.0, 3.0),
    # log of pace_time. A pace is constant within a frame, so a far shorter one would not show
    "pace_time": Coordinate(1.5, 1.0, -0.7, 5.0),
    "coupling": Coordinate(0.5, 0.7),
    "noise_spread": Coordinate(-1.5, 1.0, ZERO, 0.5),
    # the stage's velocity: dishes may share a drift, and each may have its own
    "drift_x": Coordinate(0.0, 0.05, between_dishes=0.05),
    "drift_y": Coordinate(0.0, 0.05, between_dishes=0.05),
    # the arcsine of the share's root, whose standard error is the same at any share
    "immobile_share": Coordinate(0.3, 0.4, 0.02, 1.4, between_dishes=0.1),
    # a plain logarithm, since these cells have nothing else
    "immobile_noise": Coordinate(-2.0, 1.0, between_dishes=0.3),
    "immobile_error_share": Coordinate(0.5, 1.0, 0.0, 1.0),
    "immobile_spread": Coordinate(-1.0, 0.7, ZERO, 0.5),
}
PACE = ("pace", "pace_time")
SKEW = ("speed_skew",)
IMMOBILE = tuple(name for name in COORDINATES if name.startswith("immobile"))

LEFT_OUT = {"speed_spread": ZERO, "noise_spread": ZERO, "noise": ZERO}
"""The value that takes an ingredient out of the model, where that is not zero."""


def _unsoftened(coordinate: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(np.exp(2 * coordinate) - SOFT**2, 0))


@dataclass(frozen=True)
class Space:
    """The coordinates of one experiment.

    A point has one value for each coordinate that dishes share, and one per dish for each of the
    others. `point[space.index[d]]` are the values that dish d has, in the order of `names`.
    """

    names: tuple[str, ...]
    dishes: int
    step: float  # the root mean square length of a step, in µm
    interval: float  # the typical time between frames, in minutes
    field: float  # the strongest field
    prior_width: float = 1.0
    dishes_differ: bool = True

    @classmethod
    def of(cls, dishes: Sequence[Dish], prior_width: float = 1.0) -> Self:
        """Take the units from the data."""
        durations = np.concatenate([dish.durations for dish in dishes])
        steps = np.concatenate([dish.points.steps for dish in dishes])[durations > 0]
        durations = durations[durations > 0]
        interval = float(np.median(durations))
        speed = np.sqrt(np.mean((steps**2).sum(axis=1) / durations**2))
        field = max(np.hypot(*dish.points.segments[:, 1:].T).max() for dish in dishes)
        names = [name for name in COORDINATES if field or name not in MECHANISMS]
        return cls(tuple(names), len(dishes), speed * interval, interval, field or 1.0, prior_width)

    def without(self, names: Sequence[str]) -> Self:
        """Take some ingredients out of the model."""
        return replace(self, names=tuple(name for name in self.names if name not in names))

    @cached_property
    def labels(self) -> np.ndarray:
        """The name of the coordinate at each position of a point."""
        own = self.dishes if self.dishes_differ else 1
        counts = [own if COORDINATES[name].between_dishes else 1 for name in self.names]
        return np.repeat(self.names, counts)

    @cached_property
    def index(self) -> np.ndarray:
        """The position in a point of each dish's value of each coordinate."""
        positions = [np.flatnonzero(self.labels == name) for name in self.names]
        return np.column_stack([np.resize(each, self.dishes) for each in positions])

    def column(self, field: str) -> np.ndarray:
        """Look up one field of `Coordinate` for each position of a point."""
        return np.array([getattr(COORDINATES[name], field) for name in self.labels])

    def prior_covariance(
        self, speed: float | None = None, drift: float | None = None
    ) -> np.ndarray:
        """Return the prior's covariance before it is cut.

        `speed` replaces the sd of that coordinate between dishes. `drift` replaces both the sd of
        the drift that dishes share and that of each dish's own.
        """
        sds = self.column("sd") * np.where(np.isin(self.labels, MECHANISMS), self.prior_width, 1)
        own = self.column("between_dishes")
        if speed:
            own[self.labels == "speed"] = speed
        if drift:
            sds[np.isin(self.labels, DRIFTS)] = drift
            own[np.isin(self.labels, DRIFTS)] = drift
        return (self.labels[:, None] == self.labels) * sds**2 + np.diag(own**2)

    def population(self, values: np.ndarray) -> Population:
        """Turn one dish's coordinates, along the last axis, into the model's parameters."""
        at = {name: np.array(LEFT_OUT.get(name, 0.0)) for name in COORDINATES}
        at |= dict(zip(self.names, np.moveaxis(values, -1, 0), strict=True))
        delta_w = np.expm1(at["depth"]) ** 2
        length = np.sqrt(mean_square_polarity(delta_w))
        speed = self.step / self.interval
        gain = np.exp(at["gamma2"])
        variance = (self.step * _unsoftened(at["noise"])) ** 2
        immobile_variance = (self.step * np.exp(at["immobile_noise"])) ** 2
        immobile_error_share = at["immobile_error_share"]
        return Population(
            v=speed * np.exp(at["speed"]) / length,
            delta_w=delta_w,
            D=np.exp(at["rate"]) * length**2 / self.interval,
            gamma1=at["gamma1"] * gain * length / self.field,
            gamma2=(gain - 1) / self.field,
            gamma3=at["gamma3"] * gain / self.field,
            gamma4=at["gamma4"] / length / self.field,
            jitter=variance * (1 - at["error_share"]) / (2 * self.interval),
            localisation=np.sqrt(variance * at["error_share"] / 2),
            bursts=np.sqrt(np.expm1(at["bursts"])),
            speed_spread=_unsoftened(at["speed_spread"]),
            coupling=at["coupling"],
            noise_spread=_unsoftened(at["noise_spread"]),
            immobile_share=np.sin(at["immobile_share"]) ** 2,
            immobile_jitter=immobile_variance * (1 - immobile_error_share) / (2 * self.interval),
            immobile_localisation=np.sqrt(immobile_variance * immobile_error_share / 2),
            immobile_spread=_unsoftened(at["immobile_spread"]),
            drift_x=speed * at["drift_x"],
            drift_y=speed * at["drift_y"],
            speed_skew=at["speed_skew"],
            pace_spread=np.sqrt(np.expm1(at["pace"])),
            pace_time=np.exp(at["pace_time"]) * self.interval,
        )
