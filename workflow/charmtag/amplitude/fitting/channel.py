"""An amplitude model with its data, MC and background: one term of a likelihood."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.model.amplitude_model import AmplitudeModel, intensity_slopes
from charmtag.amplitude.samples.sample import FittedEvents, Sample
from charmtag.amplitude.sampling.overlaps import sample_overlaps
from charmtag.compute.program import BLOCK
from charmtag.core.arrays import Array, chunks, gram
from charmtag.core.spill import picked
from charmtag.core.threads import mapped
from charmtag.stats.likelihood import Optimum
from charmtag.stats.minimiser import sandwich

_MOST_FOR_VARIANCE = 200_000  # MC events


class AmplitudeChannel:
    """The NLL of a `sample` under a `model`, as a function of all the model's parameters.

    It is exact, so every new value of a lineshape parameter costs a pass over the MC. Fits save
    most of those by working on `with_fixed_lineshapes` and `expanded_around`.
    """

    def __init__(self, model: AmplitudeModel, sample: Sample) -> None:
        self.model, self.sample = model.for_charge(sample.charge), sample
        self.parameters = model.parameters
        self._coefficient_rows = self.parameters.positions(model.coefficients.parameters)
        self._lineshape_rows = self.parameters.positions(model.lineshape_parameters)
        # Minuit's numerical derivatives come back to the same few lineshapes again and again.
        remembered = lru_cache(maxsize=4 * len(self._lineshape_rows) + 2)
        self._with_lineshapes = remembered(self._evaluated_at)

    @property
    def is_weighted(self) -> bool:
        return bool((self._events.weights != 1).any())

    def value(self, values: Array) -> float:
        evaluated = self._with_lineshapes(*values[self._lineshape_rows].tolist())
        return evaluated.value(values[self._coefficient_rows])

    def derivatives(self, values: Array) -> tuple[float, Array, Array]:
        return self._exact_to_second_order(values).derivatives(values)

    def gradient_variance(self, values: Array) -> Array:
        return self._exact_to_second_order(values).gradient_variance(values)

    def with_fixed_lineshapes(self) -> EvaluatedChannel:
        """Return the NLL in the coefficients' parameters alone, at the model's own lineshapes."""
        return self._with_lineshapes(*self.model.lineshape_parameters.start.tolist())

    def expanded_around(self, values: Mapping[str, float]) -> EvaluatedChannel:
        """Return the NLL with the basis expanded around `values`, where its parameters start."""
        return self._evaluated(self.model.at(values).expanded())

    def mc_variance(self, values: Array) -> Array:
        """Return the covariance of the NLL's gradient among MC samples of this one's size.

        The gradient contains the number of signal events times ∇N/N, and the normalisation N is
        a sum over the MC events. A part of a large MC sample gives this error well enough.
        """
        exact, sample = self.model.at(self.parameters.named(values)), self.sample
        model = sample.observed(exact.expanded())
        jacobian = model.coefficients.real_jacobian(values)

        kept, repeats = sample.thinned_mc(_MOST_FOR_VARIANCE)
        momenta, mc_weights = picked(sample.mc, kept), sample.mc_weights[kept] * repeats

        def moments(rows: slice) -> Array:
            """Return the sum of each event's intensity and its gradient, above their products."""
            intensity, slopes = intensity_slopes(model.basis(momenta[rows]), model.couplings)
            terms = np.column_stack([intensity, slopes @ jacobian])
            weights = mc_weights[rows]
            return np.vstack([weights @ terms, gram(terms, weights**2 / repeats[rows])])

        both = np.sum(mapped(moments, chunks(len(kept), BLOCK)), axis=0)
        (total, slopes), squares = (both[0, 0], both[0, 1:]), both[1:]
        events, weights, purity, background, _ = self._events
        intensity = sample.observed(exact).intensity(events)
        density = purity * intensity * sample.mc_weights.sum() / total
        signal = weights @ (density / (density + (1 - purity) * background))
        response = signal / total * np.column_stack([-slopes / total, np.eye(len(values))])
        return response @ squares @ response.T

    @cached_property
    def _events(self) -> FittedEvents:
        return self.sample.fitted_events()

    def _evaluated(self, model: AmplitudeModel) -> EvaluatedChannel:
        model = self.sample.observed(model)
        overlaps = sample_overlaps(model.basis, self.sample.mc, self.sample.mc_weights)
        events = self._events.momenta
        return EvaluatedChannel(
            model.coefficients, model.basis(events), overlaps, *self._events[1:]
        )

    def _evaluated_at(self, *lineshapes: float) -> EvaluatedChannel:
        values = dict(zip(self.model.lineshape_parameters, lineshapes, strict=True))
        return self._evaluated(self.model.at(values))

    def _exact_to_second_order(self, values: Array) -> EvaluatedChannel:
        if not len(self._lineshape_rows):
            return self.with_fixed_lineshapes()
        return self.expanded_around(self.parameters.named(values))


def channels_of(model: AmplitudeModel, samples: Iterable[Sample]) -> list[AmplitudeChannel]:
    """Return one channel for each sample, such as each energy group's, all with the same model."""
    return [AmplitudeChannel(model, sample) for sample in samples]


def mc_covariance(channels: Sequence[AmplitudeChannel], fit: Optimum) -> Array:
    """Return the covariance of the fit's parameters that the finite normalisation MC causes.

    The channels' MC samples are taken to be independent.
    """
    variance = np.zeros_like(fit.inverse_hessian)
    for channel in channels:
        rows = fit.parameters.positions(channel.parameters)
        variance[rows[:, None], rows] += channel.mc_variance(fit.values[rows])
    return sandwich(fit.inverse_hessian, variance)
