"""Putting together all that is reported of an amplitude fit."""

from collections.abc import Iterable, Sequence

from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.plot_settings import AmplitudePlots
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.settings import Goodness, Zoom
from charmtag.amplitude.summary.argand import argand_plots
from charmtag.amplitude.summary.closure import closure_tests, with_generated
from charmtag.amplitude.summary.dalitz_plot import dalitz_plot
from charmtag.amplitude.summary.efficiency_maps import efficiency_maps
from charmtag.amplitude.summary.plot_variables import ordering_note
from charmtag.amplitude.summary.projections import Comparison
from charmtag.amplitude.summary.unbinned import unbinned_goodness
from charmtag.core.arrays import effective_size
from charmtag.results.amplitude_fit import AmplitudeResults, FitQuality
from charmtag.results.blinding import Blinding
from charmtag.results.collection import Results
from charmtag.results.records import Origin


def amplitude_results(
    result: Result,
    samples: Sequence[Sample],
    quoted: Results,
    *,
    generated: Results | None,
    goodness: Goodness,
    zooms: Iterable[Zoom],
    plots: AmplitudePlots,
    blinding: Blinding | None,
    data: Origin,
) -> AmplitudeResults:
    """Return the record of a fit to the `samples`.

    `quoted` are its quantities after any correction, and `generated` those of a toy's truth. A
    blind record has moved quantities, and lacks all that shows the signal region.
    """
    comparison = Comparison(result.stated, result.fitted, samples, plots.components)
    kinds = result.stated.daughter_kinds
    fit = FitQuality(
        nll=result.fit.nll,
        goodness=comparison.goodness(goodness),
        unbinned_goodness=unbinned_goodness(result.fitted, samples, kinds, goodness.positions),
        minima=result.fit.minima,
    )
    record = AmplitudeResults(
        data=data,
        results=with_generated(quoted, generated or Results()).blinded(blinding),
        fit=fit,
        closure=closure_tests(result, generated) if generated else {},
        correlations=result.correlations(),
    )
    if blinding:
        return record.replace(blinded=True)
    if splines := argand_plots(result):
        record = record.replace(argand=splines)
    return record.replace(
        fit=fit.replace(
            events=len(comparison.data),
            signal_events=float(comparison.signal.sum()),
            effective_mc_events=effective_size(comparison.signal),
        ),
        interference=result.interference(),
        projections=comparison.projections(zooms),
        further_projections=comparison.further_projections(plots),
        ordering=ordering_note(result.stated),
        dalitz=dalitz_plot(comparison, goodness.events_per_cell),
        efficiency_maps=efficiency_maps(comparison, plots.efficiency),
    )
