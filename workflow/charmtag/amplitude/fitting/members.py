"""The decays of one fit. They share what has the same name, apart from their amplitudes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from charmtag.amplitude.fitting.channel import AmplitudeChannel, channels_of
from charmtag.amplitude.fitting.fit import Fit
from charmtag.amplitude.model.amplitude_model import AmplitudeModel, amplitude_model
from charmtag.amplitude.model.coefficients import Couplings
from charmtag.amplitude.model.coupling_keys import PARTS
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.factors import Factors, cp_parameter
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.overlaps import require_amplitudes
from charmtag.core.arrays import Array


@dataclass(frozen=True)
class Member:
    """A `model` with its `amplitudes`, its `samples`, and the phase-space overlaps of its chains.

    In the fit, the parameters of its amplitudes carry the `label`. One member may do without.
    """

    model: Model
    amplitudes: AmplitudeModel
    samples: Sequence[Sample]
    parts: Array
    label: str = ""

    @classmethod
    def stated(
        cls, model: Model, samples: Sequence[Sample], parts: Array, label: str = ""
    ) -> "Member":
        """Return the member at the values of its file."""
        require_amplitudes(model, parts)
        amplitudes = amplitude_model(model, stated_couplings(model, parts))
        return cls(model, amplitudes, samples, parts, label)

    @cached_property
    def names(self) -> dict[str, str]:
        """The name in the fit of each of its parameters."""
        labelled: dict[str, str] = {}
        for name in self.model.amplitudes if self.label else ():
            long = f"{self.label}/{name}"
            labelled |= {f"{part}({name})": f"{part}({long})" for part in ("re", "im", *PARTS)}
            labelled |= {cp_parameter(name, part): cp_parameter(long, part) for part in PARTS}
        return {name: labelled.get(name, name) for name in self.amplitudes.parameters}

    @cached_property
    def labelled(self) -> AmplitudeModel:
        return self.amplitudes.renamed(self.names)

    @cached_property
    def channels(self) -> list[AmplitudeChannel]:
        return channels_of(self.labelled, self.samples)

    @cached_property
    def gauges(self) -> list[Couplings]:
        """The couplings of its amplitudes, if nothing holds their common size and phase."""
        gauge = Factors(self.model).gauge(self.model.amplitudes)
        if gauge is None:
            return []
        values = {name: one.value for name, one in self.amplitudes.parameters.items()}
        return [gauge.starting_at(values).renamed(self.names)]

    def with_fixed_lineshapes(self) -> "Member":
        return replace(self, amplitudes=self.amplitudes.with_fixed_lineshapes())

    def block(self, fit: Fit, matrix: Array) -> Array:
        """Return its own rows and columns of a matrix in all parameters of a `fit`."""
        rows = fit.parameters.positions(self.names.values())
        return matrix[np.ix_(rows, rows)]

    def marginal(self, fit: Fit) -> Fit:
        """Return a fit in its own parameters alone, under their own names."""
        values = {name: fit.named_values[long] for name, long in self.names.items()}
        parameters = self.amplitudes.parameters.starting_at(values)
        return replace(
            fit,
            parameters=parameters,
            values=parameters.start,
            covariance=self.block(fit, fit.covariance),
            inverse_hessian=self.block(fit, fit.inverse_hessian),
        )


def all_channels(members: Sequence[Member]) -> list[AmplitudeChannel]:
    return [channel for member in members for channel in member.channels]


def all_gauges(members: Sequence[Member]) -> list[Couplings]:
    return [gauge for member in members for gauge in member.gauges]
