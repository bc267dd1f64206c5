"""The kinds of result that named fits give. A blind analysis does not run those of its signal."""

from functools import partial

from charmtag.results.quantity import RATE, SHOWN, Kind

_of_a_fit = partial(Kind, blinding=SHOWN, topic="yields")
_unvaried = partial(_of_a_fit, is_varied=False)

BRANCHING_FRACTIONS = Kind(
    "simultaneous_branching_fractions",
    "Branching fractions from simultaneous fits",
    RATE,
    scales_with_rate=True,
    shifts_in=("percent",),
)
RATE_LIMITS = Kind(
    "simultaneous_limits", "Upper limits from simultaneous fits", RATE, is_varied=False
)
YIELDS = _of_a_fit("fit_yields", "Signal yields of the named fits", shifts_in=("percent",))
PARAMETERS = _of_a_fit("fit_parameters", "Parameters of the named fits")
LIMITS = _unvaried("fit_limits", "Upper limits of the named fits")
SIGNIFICANCES = _unvaried("fit_significances", "Local significances in the named fits", "σ")
PULL_MEANS = _unvaried("fit_pull_means", "Mean pulls in toys of the named fits", topic="toys")
PULL_WIDTHS = _unvaried("fit_pull_widths", "Pull widths in toys of the named fits", topic="toys")
