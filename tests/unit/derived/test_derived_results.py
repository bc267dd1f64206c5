import numpy as np
import pytest

from charmtag.core.errors import InputError
from charmtag.derived.completion import with_derived, with_jointly_derived
from charmtag.derived.rate_fit import RateModel, Spectrum, fit_rates
from charmtag.derived.settings import Derivations
from charmtag.physics.form_factors import Masses, ModifiedPole, Pole, Series
from charmtag.results import kinds
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.systematics.budget import SignalShifts
from charmtag.systematics.rules import SourceShifts
from helpers import summary_of

DECAY_CONSTANT = (
    "1000 * sqrt(8 * pi() * branching_fraction * hbar / (lifetime * {mass})) "
    '/ (G_F * pdg_mass("mu+") * (1 - (pdg_mass("mu+") / {mass})**2))'
)


def source(key, *shifts, rule="largest"):
    groups = {f"v{k}": {f"v{k}": {key: shift}} for k, shift in enumerate(shifts)}
    return SourceShifts(kind="varied", rule=rule, correlated=True, groups=groups)


def measured(name, value, stat, others=None, **sources):
    results = Results({kinds.BRANCHING_FRACTIONS: {name: Quantity(value, stat=stat)}})
    summary = summary_of(analysis=name, results=results | Results(others))
    key = f"branching_fractions.{name}"
    shifts = {label: source(key, *numbers) for label, numbers in sources.items()}
    return summary, SignalShifts(sources=shifts, statistical={})


def derived(signal, **settings):
    summary, _ = with_derived(*signal, Derivations.model_validate(settings), "", [])
    return summary, {quantity.name: quantity for quantity in summary.results}


@pytest.mark.parametrize(
    ("parent", "fraction", "lifetime", "published"),
    [("D+", 3.981e-4, 1033e-15, 47.53), ("D_s+", 0.5294e-2, 504e-15, 241.8)],
)
def test_a_leptonic_rate_gives_the_papers_decay_constant(parent, fraction, lifetime, published):
    # arXiv:2410.07626 and arXiv:2307.14585
    signal = measured(
        "munu", fraction, 0.02 * fraction, tracking=[0.01 * fraction, -0.004 * fraction]
    )
    formula = DECAY_CONSTANT.format(mass=f'pdg_mass("{parent}")')

    summary, found = derived(
        signal,
        constants={"lifetime": [lifetime, 0.008 * lifetime], "V": [0.5, 0.01]},
        derived={"fV": {"formula": formula, "unit": "MeV"}, "f": "fV / V"},
    )

    assert found["fV"].value == pytest.approx(published, rel=3e-4)
    assert found["fV"].kind.unit == "MeV"
    assert found["f"].stat / found["f"].value == pytest.approx(0.01)
    assert found["f"].syst / found["f"].value == pytest.approx(
        np.hypot.reduce([0.005, 0.004, 0.02])
    )
    errors = summary.systematics.sources["lifetime"].errors
    assert errors["derived_MeV.fV"] == pytest.approx(0.004 * found["fV"].value)


def test_a_ks_kl_asymmetry_has_the_textbook_errors():
    short = measured("ks", 1.2, 0.03, pion=[0.012], ks_finding=[0.024])
    long = measured("kl", 1.0, 0.04, pion=[0.010])
    signals = {"ks": short[0], "kl": long[0]}
    formula = "(ks.branching_fraction - kl.branching_fraction) / "
    formula += "(ks.branching_fraction + kl.branching_fraction)"
    settings = Derivations.model_validate({"derived": {"R": formula}})

    joint = with_jointly_derived(
        summary_of(signals={name: {} for name in signals}),
        *(signals, {"ks": short[1], "kl": long[1]}, settings, dict.fromkeys(signals, ""), {}),
    )

    (asymmetry,) = joint.results
    assert asymmetry.value == pytest.approx(0.2 / 2.2)
    assert asymmetry.stat == pytest.approx(2 * np.hypot(1.0 * 0.03, 1.2 * 0.04) / 2.2**2)
    assert asymmetry.syst == pytest.approx(2 * 0.024 / 2.2**2)  # The pion's cancels.


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (
            "fractions.rho / fractions.omega",
            "correlation of fractions.omega and fractions.rho is not",
        ),
        ("fractions.rh", r"no result 'fractions.rh'.*fractions.rho"),
        ("sqrt(-branching_fraction)", "not finite for branching_fraction = 0.1"),
    ],
)
def test_a_formula_without_a_sound_result_is_refused(formula, message):
    fractions = {name: Quantity(0.4, stat=0.1) for name in ("rho", "omega")}

    with pytest.raises(InputError, match=f"derived.x: .*{message}"):
        derived(measured("s", 0.1, 0.01, {kinds.FRACTIONS: fractions}), derived={"x": formula})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "truth"),
    [
        (Pole(form="pole", pole=2.112), [0.72, 1.92]),
        (ModifiedPole(form="modified_pole", pole=2.112), [0.72, 0.3]),
        (Series(form="z_series", pole=2.112, ratios=[0, 0]), [0.72, -2.2, 3.0]),
    ],
)
def test_errors_that_follow_the_measured_rates_do_not_pull_the_fit_down(form, truth):
    spectra = [Spectrum(Masses(1.86484, 0.49368, m), np.linspace(0, 1.8, 9)) for m in (5e-4, 0.106)]
    model, rng, pulls = RateModel(form, spectra), np.random.default_rng(1), []
    true = model(np.array(truth))
    noise = np.sqrt(true / 5) * rng.standard_normal((40, len(true)))
    for rates in true + np.vstack([noise, -noise]):  # Opposite pairs leave only the bias.
        of_data = np.diag(np.maximum(rates, 0.2) / 5)
        fit = fit_rates(model, rates, of_data, 0.2**2 * np.outer(rates, rates), 5 * np.eye(16))
        pulls.append((fit.x - truth) / np.linalg.norm(fit.slopes * np.sqrt(true / 5), axis=1))

    # Taken as measured, the yields' errors would lower f+(0) by 0.5σ, and the common one by 10σ.
    assert np.mean(pulls, axis=0) == pytest.approx(0, abs=0.15)
    assert np.std(pulls, axis=0) == pytest.approx(1, abs=0.35)
