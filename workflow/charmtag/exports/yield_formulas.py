"""How yields are fitted and become a branching fraction, as paragraphs of LaTeX for the note."""

from collections.abc import Iterator

from charmtag.branching.settings import Branching
from charmtag.exports.latex_text import equation, escaped, listed, typeset
from charmtag.report.labels import Labels, in_words
from charmtag.yields.settings import Axis, Peak, SpectrumSettings
from charmtag.yields.shapes.settings import ShapeSettings

_SHAPES = {
    "gaussian": "a Gaussian",
    "gaussian_sum": "a sum of Gaussians",
    "bifurcated_gaussian": "a bifurcated Gaussian",
    "crystal_ball": "a Crystal Ball function",
    "double_crystal_ball": "a double-sided Crystal Ball function",
    "crystal_ball_sum": "a sum of Crystal Ball functions",
    "voigtian": "a Voigt profile",
    "johnson_su": "Johnson's $S_U$ function",
    "exponential": "an exponential",
    "argus": "an ARGUS function",
    "chebyshev": "a Chebyshev polynomial",
    "bernstein": "a Bernstein polynomial",
    "polynomial": "a polynomial",
    "same_as": "the shape of another component",
    "diagonal": "a ridge along the diagonal",
    "custom": "a function of our own",
}
_GAUSSIANS = {1: ", convolved with a Gaussian", 2: ", convolved with two Gaussians"}
_SIZES = {
    "floating": "floats",
    "fixed": "is fixed to the MC's",
    "relative": "keeps the MC's ratio to the signal",
}


def _shape(shape: ShapeSettings, sample: str | None) -> str:
    if shape.shape == "template":
        text = f"a template from the {typeset(in_words(sample or 'mc'))}"
    else:
        text = _SHAPES.get(shape.shape, escaped(shape.shape))
    degree = getattr(shape.form, "degree", None)
    text += "" if degree is None else f" of degree {degree}"
    return text + _GAUSSIANS.get(shape.gaussians or 0, "")


def _axis(axis: Axis, labels: Labels) -> str:
    (low, high), label = axis.range, labels.notation().term(axis.variable, axis.label)
    return typeset(f"{label.text} from ${low:g}$ to ${high:g}$ {label.unit}")


def _peak(name: str, peak: Peak, is_look_alike: bool, labels: Labels) -> str:
    subject = typeset(f"The background {labels.components.get(name, f'“{in_words(name)}”')}")
    if peak.modes:
        subject += f" in {listed(typeset(labels.tags.get(mode, mode)) for mode in peak.modes)}"
    if is_look_alike:
        return f"{subject} has the signal's shape, and its share in the MC is taken off the yield."
    size = "floats" if peak.is_floating else "is given"
    size = _SIZES[peak.size] if isinstance(peak.size, str) else size
    return f"{subject} is {_shape(peak, peak.sample)}, whose size {size}."


def fit_method(name: str, fit: SpectrumSettings, labels: Labels) -> str:
    """Return the paragraph that describes one yield fit."""
    bins = r" \times ".join(map(str, fit.bins_by_axis or ()))
    sentences = [
        rf"\paragraph{{Fit: {typeset(in_words(name))}.}}",
        f"{'A binned' if bins else 'An unbinned'} maximum-likelihood fit is made in "
        + listed(_axis(axis, labels) for axis in fit.axes)
        + f", with ${bins}$ bins" * bool(bins)
        + ".",
        f"The signal is {_shape(fit.signal_shape, fit.signal.sample)}.",
    ]
    if fit.is_two_mbc:
        sentences.append(
            "The backgrounds are a true decay on one side only (BG-I), particles that are swapped "
            "between the sides, which lie along the diagonal (BG-II), and combinations on both "
            "sides (BG-III)."
        )
    elif smooth := fit.smooth_background:
        sentences.append(f"The smooth background is {_shape(smooth[1], smooth[1].sample)}.")
    if fit.argus_endpoint:
        sentences.append(f"The ARGUS endpoint is fixed at {fit.argus_endpoint:g}~GeV.")
    sentences += [
        _peak(key, peak, fit.is_look_alike(key), labels) for key, peak in fit.peaking.items()
    ]
    if fit.regions:
        terms = (f"{in_words(key)} ({region.factor})" for key, region in fit.regions.items())
        sentences.append(
            "Each region is fitted, and the yields are added with these factors: "
            f"{listed(map(typeset, terms))}."
        )
    return " ".join(sentences)


def rate_method(branching: Branching, has_tags: bool, has_bins: bool) -> Iterator[str]:
    """Yield the paragraphs on the branching fraction, and on any limit and partial rates."""
    sub = r"\mathcal{B}_\mathrm{sub}"
    if has_tags:
        efficiency = r"\varepsilon_\mathrm{DT}^\alpha / \varepsilon_\mathrm{ST}^\alpha"
        fraction = (
            rf"\frac{{N_\mathrm{{DT}}}}{{{sub} \sum_\alpha N_\mathrm{{ST}}^\alpha {efficiency}}}"
        )
        symbols = (
            r"where $\alpha$ runs over the tag modes and energy groups, and $N$ and $\varepsilon$ "
            "are the yields and efficiencies of single tags (ST) and double tags (DT)."
        )
    else:
        fraction = rf"\frac{{N}}{{2 N_\mathrm{{pairs}}\, \varepsilon\, {sub}}}"
        symbols = (
            r"where $N$ is the signal's yield, and the efficiency $\varepsilon$ is averaged over "
            r"the energies by their numbers of pairs."
        )
    yield ("The branching fraction is" + equation(rf"\mathcal{{B}} = {fraction}", ",") + symbols)
    yield (
        "The efficiencies leave out the sub-decays, whose branching fraction is "
        + f"${sub} = {branching.subdecays:g}$."
        + " The signal MC is reweighted to the data's Dalitz plot." * bool(branching.dalitz)
        + " The result is corrected for the quantum correlation of the two mesons."
        * bool(branching.coherence)
    )
    if limit := branching.limit:
        method = (
            r"the asymptotic CL$_s$ method, with the systematic uncertainty as a constraint"
            if limit.method == "cls"
            else "integrating the profile likelihood with a flat prior above zero, after smearing "
            "it by the relative systematic uncertainty"
        )
        yield f"The upper limit at {100 * limit.confidence:g}\\% CL is found by {method}."
    if has_bins:
        count = r"N_\mathrm{ST}" if has_tags else r"\, 2 N_\mathrm{pairs}"
        rate = rf"\frac{{\sum_i (\varepsilon^{{-1}})_{{ji}} N_i}}{{\tau {count} {sub}}}"
        yield (
            "The partial rate in a true bin $j$ is"
            + equation(rf"\Delta\Gamma_j = {rate}", ",")
            + r"where $N_i$ is the yield in the measured bin $i$, $\tau$ the lifetime, and "
            r"$\varepsilon_{ij}$ the chance that a decay in the bin $j$ is counted in the bin $i$."
        )
