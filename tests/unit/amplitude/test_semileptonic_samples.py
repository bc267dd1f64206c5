"""Semileptonic models with the toy detector, in joint fits, and in a fit's record."""

import numpy as np
import pytest
import yaml

import charmtag
from charmtag.amplitude.fitting.members import Member
from charmtag.amplitude.fitting.result import fit_members, results_of
from charmtag.amplitude.model.sharing import with_shared_from
from charmtag.amplitude.samples.preparation import FitRegion
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps
from charmtag.amplitude.summary.closure import closure_tests, generated_values
from charmtag.amplitude.summary.projections import Comparison
from charmtag.core.errors import InputError
from charmtag.formats.subsets import CountedCandidates, passing
from charmtag.physics.descriptors import parse_decay
from charmtag.physics.modes import TagMode
from charmtag.reconstruction.columns import Channels
from charmtag.reconstruction.settings import Reconstruction
from charmtag.simulation.settings import ForcedSample
from helpers import ROOT, forced_tables, particles_of
from wider_models import model_of

MANUAL = (ROOT / "docs/vector-form-factors.md").read_text("utf-8")
TEXT = MANUAL.partition("```yaml\n")[2].partition("```")[0]
TEXT = TEXT.replace("fraction: 0.94", "magnitude: 1").replace("fraction: 0.06", "magnitude: 0.8")
ELECTRON = yaml.safe_load(TEXT)
MUON = yaml.safe_load(TEXT.replace("e+", "mu+").replace("nu_e", "nu_mu"))
RECONSTRUCTION = {
    "kaons": "pid_kaon > pid_pion",
    "pions": "pid_pion >= pid_kaon",
    "electrons": "e_over_p > 0.7",
    "photons": "energy > 0.025",
    "tag": {"mass": [1.8, 1.95]},
    "signal": {"mass": [0, 2]},
}


@pytest.fixture(scope="module")
def detected(project):
    """The manual's model, and a fit of its toy decays of both charges with a missing neutrino."""
    model, dataset = (
        model_of(ELECTRON),
        project.datasets["psi3770"].model_copy(update={"decays": {}}),
    )
    tags = {"tag": TagMode(id=1, decay="D- -> K+ pi- pi-")}
    channels = Channels(Reconstruction(**RECONSTRUCTION), model.decay, tags, 4)
    counted = CountedCandidates("", [("u_miss", (-0.05, 0.05))], ["true"], "true", "true")
    region, particles = (
        FitRegion(counted, parse_decay(model.decay), "sig", False),
        particles_of(dataset),
    )

    def table(events, **keys):
        forced = ForcedSample(process="charged_pairs", events=1, model=model, **keys)
        found = forced_tables(dataset, particles, channels, forced, 3.773, events)[1]["double_tags"]
        return passing(found, "tag_matched && sig_matched && abs(u_miss) < 0.05")

    rows = table(12_000, density="model")
    data, mc = region.data(rows), region.flat_mc(table(40_000), lambda mc: mc["weight"])
    assert len(data.momenta) == len(rows["charge"])  # none is left out for its neutrino's mass
    sample = Sample.pure(data.momenta, np.ones(len(data.momenta)), mc.momenta, mc.weights)
    member = Member.stated(model, [sample], phase_space_overlaps(model, 100_000))
    fit = fit_members([member], 2, np.random.default_rng(0))
    assert fit.problem is None
    return results_of([member], fit, 0, 0)[0], sample


@pytest.mark.slow
def test_detected_decays_close_on_the_generated_model(detected):
    result = detected[0]

    tests = closure_tests(result, generated_values(result, result.stated, seed=0))
    wrong = model_of(ELECTRON, form_factors={"r_V": 2.2})

    assert tests["form_factors"].ndof == 2
    assert all(test.probability > 1e-3 for test in tests.values())
    assert (
        closure_tests(result, generated_values(result, wrong, 0))["form_factors"].probability < 1e-3
    )


@pytest.mark.slow
def test_the_projections_are_the_mass_q2_and_the_angles(detected):
    result, sample = detected

    mass, *others = Comparison(result.stated, result.fitted, [sample]).projections([])

    assert mass.daughters == ["K-", "pi+"]
    assert others[0].edges[-2] < 1.53 < others[0].edges[-1]
    assert [plot.edges[-1] for plot in others[1:]] == pytest.approx([1, 1, np.pi])
    for plot in others:
        assert plot.label
        assert plot.counts.sum() == len(sample.data)


def test_electrons_and_muons_share_the_ratios_that_are_not_fixed():
    channels = {}
    for seed, (name, tree) in enumerate({"e": ELECTRON, "mu": MUON}.items()):
        data = charmtag.generate(model_of(tree), 1500, seed)
        model = model_of(tree, form_factors={"fixed": ["r_2"]})
        mc = charmtag.generate(model, 50_000, seed, flat=True)
        channels[name] = charmtag.channel(model, data, mc)

    e, mu = (
        one.summary["form_factors"] for one in charmtag.fit_channels(channels, starts=0).values()
    )

    assert e["r_V"] == pytest.approx(mu["r_V"])
    assert e["r_2"] == {"value": 0.8}
    assert abs(e["r_V"]["value"] - 1.5) < 3.3 * np.hypot(e["r_V"]["stat"], e["r_V"]["mc_stat"])
    other = channels["mu"]._replace(model=model_of(MUON, form_factors={"m_A": 2.6}))
    with pytest.raises(
        InputError, match="form_factors is shared, but e and mu state it differently"
    ):
        charmtag.fit_channels(channels | {"mu": other})
    assert with_shared_from(channels["e"].model, other.model).form_factors.m_A == 2.6
