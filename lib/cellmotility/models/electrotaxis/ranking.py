"""Choosing among the 16 models by their evidence (§4.2)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import softmax

from cellmotility.inference.emulator.likelihood import ConvergenceError
from cellmotility.inference.evidence import BATCHES, paired_error
from cellmotility.inference.posterior import Posterior
from cellmotility.models.electrotaxis.fitting import default_method, fit, track_settings
from cellmotility.models.electrotaxis.model import MECHANISMS, MODELS, parameter_names
from cellmotility.models.electrotaxis.study import Study
from cellmotility.models.electrotaxis.whole_track import fitting as whole_track
from cellmotility.parallel import run_jobs
from cellmotility.results import Result
from cellmotility.statistics.bootstrap import LEVEL, Estimate
from cellmotility.statistics.verdicts import Verdict, exceeds

RULED_OUT_BY = 20  # a model whose log evidence is this far below another's has odds of 2 in 10⁹
NEGLIGIBLE_LEAD = 1  # a lead in log evidence below this is odds of less than 3 to 1


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """Several models' posteriors on the same data, as `compare_models` returns them.

    Attributes
    ----------
    posteriors : dict
        The `Posterior` of each model that converged, by the model's name.
    failed : tuple of str
        The models that did not converge, and might have mattered.
    ruled_out : tuple of str
        The models that did not converge, but are far too poor to matter.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> examples.simulated_ranking().best.settings["model"]
    'g4'
    """

    posteriors: dict[str, Posterior]
    failed: tuple[str, ...] = ()
    ruled_out: tuple[str, ...] = ()

    @classmethod
    def of(cls, posteriors: Iterable[Posterior]) -> "Ranking":
        """Rank models that are already fitted.

        Parameters
        ----------
        posteriors : iterable of Posterior
            Results of `fit`, for different models on one study.

        Returns
        -------
        Ranking

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> list(Ranking.of([examples.simulated_posterior()]).posteriors)
        ['g4']
        """
        return cls({posterior.settings["model"]: posterior for posterior in posteriors})

    def to_frame(self, penalty: float = 0.0) -> pd.DataFrame:
        """List the models, best first, by J = log evidence − μ × the number of parameters.

        Parameters
        ----------
        penalty : float
            μ. The paper uses 0 and 2.

        Returns
        -------
        pandas.DataFrame
            The columns are `model`, `parameters`, `log_evidence`, its `standard_error`, `J`, and
            the `probability`, which is proportional to e^J.

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> examples.simulated_ranking().to_frame(penalty=2).model.tolist()
        ['g4', 'none']
        """
        rows = [
            (model, len(parameter_names(model)), posterior.log_evidence, posterior.standard_error)
            for model, posterior in self.posteriors.items()
        ]
        columns = ["model", "parameters", "log_evidence", "standard_error"]
        table = pd.DataFrame(rows, columns=columns)
        table["J"] = table.log_evidence - penalty * table.parameters
        table["probability"] = softmax(table.J.to_numpy())
        return table.sort_values("J", ascending=False, ignore_index=True)

    @property
    def best(self) -> Posterior:
        """The posterior of the model with the greatest evidence."""
        return self.posteriors[self.to_frame().model[0]]

    def differences(self, penalty: float = 0.0) -> pd.DataFrame:
        """Give how far each model lies below the best, with the error of that difference.

        Algorithm 1 scores every model on the same batches of simulated cells, so most of the error
        in each evidence cancels in a difference. What is left is measured batch by batch. It does
        not cover a sampler that has stuck in a poor mode.

        Parameters
        ----------
        penalty : float
            μ, as for `to_frame`.

        Returns
        -------
        pandas.DataFrame
            The columns are `model`, the `difference` of its J from the best model's, and the
            `standard_error` of that difference. Both are zero for the best model, which is first.

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> examples.simulated_ranking().differences().head(1)
          model  difference  standard_error
        0    g4         0.0             0.0
        """
        table = self.to_frame(penalty)
        best = table.model[0]
        errors = [self._error_of_difference(model, best) for model in table.model]
        return table[["model"]].assign(difference=table.J - table.J[0], standard_error=errors)

    def lead(self, model: str) -> Verdict:
        """Test whether a model has more evidence than the best of the others.

        Parameters
        ----------
        model : str
            One of the ranked models. There must be at least one other.

        Returns
        -------
        Verdict
            Its estimate is the lead in log evidence, with a 95% interval for the Monte Carlo error.
            It is "no" if the lead is certainly below 1.

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> examples.simulated_ranking().lead("g4").verdict
        'yes'
        """
        others = [name for name in self.to_frame().model if name != model]
        if model not in self.posteriors or not others:
            raise ValueError(f"The ranking must hold {model!r} and at least one other model.")
        rival = others[0]
        lead = self.posteriors[model].log_evidence - self.posteriors[rival].log_evidence
        t = stats.t.ppf((1 + LEVEL) / 2, BATCHES - 1)
        reach = t * self._error_of_difference(model, rival)
        return exceeds(
            f"Does {model} have more evidence than {rival}, the best of the others?",
            "its lead in log evidence",
            Estimate(lead, lead - reach, lead + reach),
            null=0,
            margin=NEGLIGIBLE_LEAD,
        )

    def _error_of_difference(self, model: str, other: str) -> float:
        if model == other:
            return 0.0
        first = self.posteriors[model]
        second = self.posteriors[other]
        if first.evidence_batches and second.evidence_batches:
            return paired_error(np.array(first.evidence_batches), np.array(second.evidence_batches))
        return float(np.hypot(first.standard_error, second.standard_error))

    def mechanisms(self) -> pd.Series:
        """Give the probability that each γ is not zero: the sum over the models that have it.

        Returns
        -------
        pandas.Series
            One probability for each of the four mechanisms.

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> examples.simulated_ranking().mechanisms().idxmax()
        'polarity bias (γ4)'
        """
        table = self.to_frame()
        probabilities = {
            f"{name} (γ{digit})": table.probability[table.model.str.contains(digit)].sum()
            for digit, name in MECHANISMS.items()
        }
        return pd.Series(probabilities, name="probability").rename_axis("mechanism")

    def describe(self) -> dict[str, str]:
        """Return the five best models, and those that did not converge, as text.

        Returns
        -------
        dict of str

        Examples
        --------
        >>> from cellmotility.models.electrotaxis import examples
        >>> list(examples.simulated_ranking().describe())
        ['g4', 'none']
        """
        facts = {}
        for row in self.to_frame().head().itertuples():
            log_evidence = f"{row.log_evidence:.1f} ± {row.standard_error:.1f}"
            facts[row.model] = f"probability {row.probability:.3f}, log evidence {log_evidence}"
        facts |= dict.fromkeys(self.failed, "did not converge")
        facts |= dict.fromkeys(self.ruled_out, "did not converge, but is far too poor to matter")
        return facts


def compare_models(
    study: Study,
    models: Iterable[str] = MODELS,
    client: Any = None,
    allow_failures: bool = False,
    **options: Any,
) -> Ranking:
    """Fit several models to one study, and rank them by their evidence.

    The whole-track fit gives every model from one set of simulations. The other methods fit them
    one by one. There, a model that does not converge is ruled out if even its best likelihood is
    far below another model's evidence. Otherwise it has failed.

    Parameters
    ----------
    study : Study
        The data and the priors.
    models : iterable of str
        The models to fit. The default is all 16.
    client : distributed.Client, optional
        A Dask client to run the work on. Without one it runs on the local cores, with the same
        result.
    allow_failures : bool
        If true, a model that fails is listed in the ranking's `failed`, and raises no error.
    **options
        The `method`, the `seed` and any settings, as for `fit`.

    Returns
    -------
    Ranking

    Raises
    ------
    cellmotility.inference.ConvergenceError
        If a model fails and that is not allowed, or if no model converges.

    Examples
    --------
    >>> from cellmotility.models.electrotaxis import examples
    >>> study = examples.simulated_study()
    >>> compare_models(study, ["none", "g4"]).to_frame().model.tolist()
    ['g4', 'none']
    """
    models = list(models)
    method = options.pop("method", None) or default_method(study, options)
    if method == whole_track.METHOD:
        settings = track_settings(study, **options)
        return Ranking(whole_track.fit_all(study.recordings, settings, models, client))

    options["method"] = method
    queue = sorted(models, key=len, reverse=True)  # the largest first, so that cores end together
    jobs = [partial(_attempt, study, model, options) for model in queue]
    finished = {queue[position]: result for position, result in run_jobs(jobs, client, "models")}

    posteriors = {}
    errors = {}
    for model in models:
        result = finished[model]
        if isinstance(result, ConvergenceError):
            errors[model] = result
        else:
            posteriors[model] = result

    best = max((posterior.log_evidence for posterior in posteriors.values()), default=-np.inf)
    ruled_out = [model for model in errors if errors[model].evidence_bound < best - RULED_OUT_BY]
    failed = [model for model in errors if model not in ruled_out]
    if failed and not (allow_failures and posteriors):
        raise ConvergenceError(f"Model {failed[0]}: {errors[failed[0]]}")
    return Ranking(posteriors, tuple(failed), tuple(ruled_out))


def _attempt(study: Study, model: str, options: dict[str, Any]) -> Posterior | ConvergenceError:
    """Return a failure, and do not raise it, so that the other fits go on."""
    try:
        return fit(study, model, **options)
    except ConvergenceError as error:
        return error
