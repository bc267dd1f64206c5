"""The standard kinds of result, which a stored file names without describing them.

Any other kind is declared in the module that computes it. Its declaration is stored with its
results, so no list has to name it.
"""

import re
from collections.abc import Collection
from functools import partial

from charmtag.results.quantity import RATE, SHOWN, BlindingRule, Kind

DERIVED = "derived"
_BY_A_FACTOR = BlindingRule(log_factor=(0.1, 0.4), spares_fixed=True)

# The signal's yield is blinded in its fit, and all that is computed from it is blind through that.
_rate = partial(Kind, unit=RATE, blinding=SHOWN, shifts_in=("percent",))
_amplitude = partial(Kind, blinding=_BY_A_FACTOR, topic="amplitudes")
_significance = partial(Kind, unit="σ", blinding=SHOWN, topic="amplitudes", is_varied=False)
_input = partial(Kind, blinding=SHOWN, topic="yields", is_varied=False)

BRANCHING_FRACTIONS = _rate(
    "branching_fractions", "Branching fractions", headline="branching fraction"
)
LIMITS = _rate(
    "limits", "Upper limits on branching fractions", headline="upper limit", is_varied=False
)
EXPECTED_LIMITS = _rate(
    "expected_limits",
    "Expected upper limits: the median, and the quantiles at ±1σ and ±2σ",
    is_varied=False,
)
FITTED_BRANCHING_FRACTIONS = _rate(
    "fitted_branching_fractions", "Fitted branching fractions of the searches", is_varied=False
)
PRODUCTS = _rate(
    "product_branching_fractions", "Branching fraction times fit fraction", unit="%", shifts_in=()
)
RATIOS = _amplitude(
    "ratios", "Ratios", headline="ratio", shifts_in=("percent", "statistical errors")
)
FRACTIONS = _amplitude("fractions", "Fit fractions", "%")
PARTS = _amplitude("parts", "Fit fractions of the amplitudes' parts", "%")
PHASES = _amplitude(
    "phases",
    "Phases",
    "rad",
    is_periodic=True,
    blinding=BlindingRule(offset=(0.2, 1.0), spares_fixed=True),
)
MAGNITUDES = _amplitude("magnitudes", "Magnitudes", shifts_in=())
PARAMETERS = _amplitude(
    "parameters",
    "Lineshape parameters",
    blinding=BlindingRule(offset=(0.01, 0.04), spares_fixed=True),  # GeV, for masses and widths
)
_asymmetry = partial(_amplitude, blinding=BlindingRule(offset=(0.05, 0.2), spares_fixed=True))
DECAY_ASYMMETRIES = _asymmetry("decay_asymmetries", "Decay asymmetries α")
POLARISATION = _asymmetry("polarisation", "Polarisation of the parent")
CP_ASYMMETRIES = _asymmetry("cp_asymmetries", "CP asymmetries of the fit fractions", "%")
CP_MAGNITUDES = _asymmetry("cp_magnitudes", "CP violation in the magnitudes", "%")
CP_PHASES = _asymmetry("cp_phases", "CP violation in the phases", "rad", is_periodic=True)
PARTIAL_RATES = Kind(
    "partial_rates",
    "Partial rates",
    "ns⁻¹",
    blinding=SHOWN,
    scales_with_rate=True,
    shifts_in=("percent",),
)
FORM_FACTORS = _amplitude("form_factors", "Form factors", topic="results", headline="form factor")
SIGNIFICANCES = _significance("significances", "Significances of the amplitudes on removal")
CANDIDATES = _significance("candidates", "Significances of further amplitudes")
SIGNIFICANCE = _input(
    "significance", "Significance of the signal", "σ", blinding=None, is_single=True
)
CP_EVEN_FRACTION = _input("cp_even_fraction", "CP-even fraction", is_single=True)
SIGNAL_YIELD = _input("signal_yield", "Signal yield", is_single=True)
SIGNAL_EFFICIENCY = _input("signal_efficiency", "Mean signal efficiency", "%", is_single=True)
YIELDS = _input("yields", "Yields", is_varied=True, shifts_in=("percent",))
REGION_YIELDS = _input("region_yields", "Yields by region")
LOOK_ALIKES = _input("look_alikes", "Look-alikes of the signal, which are taken off its yield")
PURITIES = _input("purities", "Purities", "%")
TAG_YIELDS = _input("tag_yields", "Single-tag yields")
SINGLE_TAG_EFFICIENCIES = _input("single_tag_efficiencies", "Single-tag efficiencies", "%")
DOUBLE_TAG_EFFICIENCIES = _input("double_tag_efficiencies", "Double-tag efficiencies", "%")
EFFICIENCIES = _input("efficiencies", "Signal efficiency by energy", "%")
FLAT_EFFICIENCY = _input("flat_efficiency", "Signal efficiency from flat MC", "%", is_single=True)
COHERENCE_CORRECTION = _input(
    "coherence_correction", "Factor for the quantum correlation", is_single=True
)
FACTORS = _input("factors", "Sideband factors")
SENSITIVITIES = _rate("sensitivities", "Branching fractions that give one signal event")
STATISTICAL_LIMITS = _rate("statistical_limits", "Upper limits without systematic uncertainties")

# Tables and exports list the kinds in the order of their declarations above.
STANDARD = {kind.key: kind for kind in list(globals().values()) if isinstance(kind, Kind)}


def derived_kind(unit: str) -> Kind:
    """Return the kind of the results of formulas in this unit, such as derived_MeV."""
    key = "_".join(filter(None, [DERIVED, re.sub(r"\W+", "_", unit.replace("%", "percent"))]))
    return Kind(key, "Derived results", unit, blinding=SHOWN, headline="value")


def in_order(kinds: Collection[Kind]) -> list[Kind]:
    """Return the standard kinds among these in their order, followed by the others."""
    standard = [kind for kind in STANDARD.values() if kind in kinds]
    return standard + [kind for kind in kinds if kind.key not in STANDARD]
