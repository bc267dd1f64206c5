"""The likelihood and the lineshapes of an amplitude fit, as paragraphs of LaTeX for the note."""

from collections.abc import Iterator, Mapping

from charmtag.amplitude.lineshapes.barriers import damping_coefficients
from charmtag.amplitude.lineshapes.base import Lineshape
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.settings import AmplitudeSettings
from charmtag.exports.latex_text import equation, escaped, listed, typeset
from charmtag.physics.notation import final_state_math

_K_MATRIX = r"P(s) = \left[(1 - i K \rho)^{-1} \hat P\right]_j"
_OF_A_K_MATRIX = (
    r"where $\rho$ holds the channels' phase space, $j$ is the observed channel, and the "
    r"production vector $\hat P$ has the fitted couplings"
)
# Each shape's name in words, its formula, and what follows that in the sentence.
LINESHAPES = {
    "flat": ("a constant", "P(s) = 1", ""),
    "narrow": ("a particle of fixed mass", "P(s) = 1", "so that only its decay angles enter"),
    "constant_width": (
        "a Breit--Wigner function of constant width",
        r"P(s) = \frac{1}{m_0^2 - s - i m_0 \Gamma_0}",
        "",
    ),
    "pole": ("a pole", r"P(s) = \frac{1}{(m_0 - i \Gamma_0 / 2)^2 - s}", ""),
    "breit_wigner": (
        "a relativistic Breit--Wigner function",
        r"P(s) = \frac{1}{m_0^2 - s - i m_0 \Gamma(s)}",
        "",
    ),
    "gounaris_sakurai": (
        "the function of Gounaris and Sakurai, Phys. Rev. Lett. 21, 244 (1968)",
        r"P(s) = \frac{1 + d\, \Gamma_0 / m_0}{m_0^2 - s + f(s) - i m_0 \Gamma(s)}",
        r"where $f(s) = \Gamma_0 m_0^2 q_0^{-3} \{ q^2 [h(s) - h(m_0^2)] + (m_0^2 - s) q_0^2 "
        r"h'(m_0^2) \}$, $h(s) = \frac{2 q}{\pi \sqrt{s}} \ln \frac{\sqrt{s} + 2 q}{2 m_\pi}$, and "
        r"$d = \frac{3 m_\pi^2}{\pi q_0^2} \ln \frac{m_0 + 2 q_0}{2 m_\pi} + \frac{m_0}{2 \pi q_0} "
        r"- \frac{m_\pi^2 m_0}{\pi q_0^3}$",
    ),
    "rho_omega": (
        r"$\rho$--$\omega$ mixing",
        r"P(s) = P_\rho(s) \left[ c_\rho + \frac{c_\omega\, n}{m_\omega^2 - s - i m_\omega "
        r"\Gamma_\omega(s)} \right]",
        r"where $P_\rho$ is the function of Gounaris and Sakurai, Phys. Rev. Lett. 21, 244 (1968)",
    ),
    "flatte": (
        r"Flatt\'e's function, Phys. Lett. B 63, 224 (1976)",
        r"P(s) = \frac{1}{m_0^2 - s - i \sum_k g_k \rho_k(s)}",
        r"where a channel has the coupling $g_k$ and the phase space $\rho_k = 2 q_k / \sqrt{s}$, "
        r"which is $+i |\rho_k|$ below its threshold",
    ),
    "dispersive_flatte": (
        r"the dispersive form of Flatt\'e's function, Phys. Rev. D 78, 074023 (2008)",
        r"P(s) = \frac{1}{m_0^2 - s - \sum_k g_k \Pi_k(s)}",
        r"where $\mathrm{Im}\, \Pi_k = 2 q_k e^{-\alpha q_k^2} / \sqrt{s}$ above the threshold, "
        "and the real part follows from its dispersion integral",
    ),
    "lass": (
        "the LASS parametrisation, in the form of Phys. Rev. D 78, 034023 (2008)",
        r"P(s) = C_F \sin\delta_F\, e^{i \delta_F} + C_R \sin\delta_R\, e^{i \delta_R} "
        r"e^{2 i \delta_F}",
        r"where $\delta_F = \phi_F + \cot^{-1} (\frac{1}{a q} + \frac{r q}{2})$ and $\delta_R = "
        r"\phi_R + \tan^{-1} \frac{m_0 \Gamma(s)}{m_0^2 - s}$. Here $C_F$ and $\phi_F$ are the "
        r"background's magnitude and phase, $\phi_R$ is the resonance's phase, $a$ the scattering "
        r"length and $r$ the effective range, both in GeV$^{-1}$",
    ),
    "bugg": (
        r"Bugg's $\sigma$, Phys. Lett. B 572, 1 (2003)",
        r"P(s) = \frac{1}{m_0^2 - s - i m_0 \left[ g(s) \frac{\rho_{2\pi}(s)}{\rho_{2\pi}(m_0^2)} "
        r"+ \Gamma_{4\pi} \frac{\rho_{4\pi}(s)}{\rho_{4\pi}(m_0^2)} \right]}",
        r"where $g(s) = (b_1 + b_2 s) \frac{s - m_\pi^2 / 2}{m_0^2 - m_\pi^2 / 2} "
        r"e^{(m_0^2 - s) / a}$",
    ),
    "spline": (
        "a model-independent wave",
        r"P(s) = \sum_k c_k\, w_k(\sqrt{s})",
        "where $c_k$ is its complex value at the knot $k$, and the $w_k$ interpolate between them",
    ),
    "k_matrix": ("a K-matrix", _K_MATRIX, _OF_A_K_MATRIX),
    "pipi_k_matrix": ("the K-matrix of Phys. Rev. D 78, 034023 (2008)", _K_MATRIX, _OF_A_K_MATRIX),
    "focus": ("the K-matrix of Phys. Lett. B 653, 1 (2007)", _K_MATRIX, _OF_A_K_MATRIX),
}
_RUNNING = ("breit_wigner", "gounaris_sakurai", "rho_omega", "lass")
_SPIN_FACTORS = {
    "covariant": "covariant tensors, after Zou and Bugg, Eur. Phys. J. A 16, 537 (2003)",
    "zemach": "Zemach's tensors, Phys. Rev. 140, B97 (1965)",
    "helicity": "the helicity formalism of Jacob and Wick, Ann. Phys. 7, 404 (1959)",
    "semileptonic": (
        "the hadronic current times the leptons' $V - A$ current, with the form factors of Richman "
        "and Burchat, Rev. Mod. Phys. 67, 893 (1995)"
    ),
}


def _peculiarities(shape: Lineshape) -> Iterator[str]:
    """Yield what a resonance's keys change in, or add to, the formula of its shape."""
    keys = shape.model_dump()
    if keys.get("width_table"):
        from_chains = keys["running"] == "sub_decays"
        yield "its width runs by " + ("its decays' phase space" if from_chains else "a table")
    if keys.get("loop_masses"):
        yield "$f$ and $d$ take the masses {:g} and {:g} GeV".format(*keys["loop_masses"])
    if shape.shape == "lass":
        size = 1 if keys["resonance_magnitude"] is None else keys["resonance_magnitude"]
        phase = keys["production_phase"]
        yield f"$C_R = {size:g}" + (rf"\, e^{{{phase:g} i}}$" if phase else "$")
    if keys.get("over_phase_space"):
        yield r"it is divided by $2 q / \sqrt{s}$"
    if "numerator" in keys:
        yield "$n = s$" if keys["numerator"] == "s" else r"$n = m_\omega^2$"
    if "knots" in keys:
        yield f"the {keys['interpolation']} spline has {len(keys['knots'])} knots"
    if shape.shape.endswith("flatte"):
        pairs = (map(str, channel["daughters"]) for channel in keys["channels"])
        yield f"the channels are {listed(typeset(f'${final_state_math(pair)}$') for pair in pairs)}"
        if any(channel["wave"] for channel in keys["channels"]):
            yield r"$g_k$ is multiplied by $z^{2L} / D_L(z)$"
    if shape.radius is not None:
        yield f"the radius is {shape.radius:g}~GeV$^{{-1}}$"
    if shape.barrier:
        yield f"the barrier is {escaped(shape.barrier)}"
    if shape.width_wave is not None:
        yield f"the width runs with $L = {shape.width_wave}$"
    if shape.q0_mass:
        yield f"$q_0$ is taken at {shape.q0_mass:g}~GeV"


def _lineshapes(model: Model, labels: Mapping[str, str]) -> Iterator[str]:
    used = {node.name for node in model.resonant_nodes()}
    by_shape: dict[str, dict[str, Lineshape]] = {}
    for name, shape in model.resonances.items():
        if name in used:
            by_shape.setdefault(shape.shape, {})[typeset(labels.get(name, name))] = shape
    if by_shape:
        yield (
            "Below, $s$ is a resonance's squared mass, $m_0$ and $\\Gamma_0$ are its nominal mass "
            "and width, $q$ is its daughters' momentum, and $q_0$ is that at $s = m_0^2$."
        )
    if by_shape.keys() & _RUNNING:
        width = r"\Gamma(s) = \Gamma_0 \frac{m_0}{\sqrt{s}} \left(\frac{q}{q_0}\right)^{2L+1}"
        yield "A width runs as" + equation(width + r" \frac{D_L(q_0 R)}{D_L(q R)}")
    for kind, shapes in by_shape.items():
        if kind in LINESHAPES:
            words, formula, rest = LINESHAPES[kind]
            text = f"For {listed(shapes)} the lineshape is {words}:"
            text += equation(formula, "," if rest else ".") + rest + "." * bool(rest)
        else:
            given = (getattr(shape, "formula", None) for shape in shapes.values())
            formulas = (escaped(str(formula or "a function of our own")) for formula in given)
            text = " ".join(map("For {} the lineshape is {}.".format, shapes, formulas))
        for label, shape in shapes.items():
            text += f" For {label}, {found}." if (found := listed(_peculiarities(shape))) else ""
        yield text


def damping_polynomial(wave: int) -> str:
    """Return the polynomial in z under the root of the Blatt-Weisskopf factor.

    >>> damping_polynomial(2)
    '9 + 3 z^{2} + z^{4}'
    """
    lowest, *others = reversed(damping_coefficients(wave))
    terms = (f"{n:.0f} " * (n != 1) + f"z^{{{2 * k}}}" for k, n in enumerate(others, 1))
    return " + ".join([f"{lowest:.0f}", *terms])


def _barriers(model: Model) -> str:
    barrier, at = model.barrier, model.normalised_at
    nodes = [*model.resonant_nodes(), *(chain.trees[0] for chain in model.chains)]
    waves = sorted({0} | {node.wave.orbital for node in nodes})
    top = {"z=1": "D_L(1)", "z=0": "D_L(0)", "pole": "D_L(q_0 R)"}[at]
    power = "z^L" if barrier.form == "threshold" else "q^L" * (model.formalism == "helicity")
    power = r"\left(\frac{q}{q_0}\right)^L" if power and at == "pole" else power
    formula = equation(rf"F_L(q) = {power} \sqrt{{\frac{{{top}}}{{D_L(z)}}}}, \qquad z = q R", ",")
    polynomials = listed(f"$D_{wave} = {damping_polynomial(wave)}$" for wave in waves)
    return (
        f"A vertex with the orbital angular momentum $L$ has the Blatt--Weisskopf factor{formula}"
        f"with {polynomials}. The radius $R$ is {barrier.radius:g}~GeV$^{{-1}}$ for a resonance"
        + f", and {barrier.parent_radius:g}~GeV$^{{-1}}$ for the parent" * (not model.form_factors)
        + "."
        + " Some amplitudes have a formula of their own for the parent's vertex."
        * any(amplitude.barrier for amplitude in model.amplitudes.values())
    )


def _amplitudes(model: Model, labels: Mapping[str, str]) -> str:
    has_spins = any(particle.spin for particle in (model.parent, *model.daughters))
    intensity = (
        r"I(x) = " + r"\sum_\lambda " * has_spins + r"\Bigl| \sum_n \rho_n e^{i \phi_n} A_n(x"
    ) + (r", \lambda" * has_spins + r") \Bigr|^2, \qquad A_n = S_n \prod F_L \prod P")
    are_identical = len(set(model.daughter_kinds)) < len(model.daughters)
    return (
        f"The intensity at a point $x$ in phase space is{equation(intensity)}"
        + r"The index $\lambda$ runs over the spin states of the parent and the daughters. "
        * has_spins
        + "An amplitude $A_n$ has a barrier factor $F_L$ for each vertex of its chain, and a "
        f"lineshape $P$ for each resonance. Its spin factor $S_n$ is built from "
        f"{_SPIN_FACTORS[model.formalism]}. "
        + "It is summed over the exchanges of identical daughters. " * are_identical
        + "The parent's states are weighted by its polarisation. " * bool(model.polarisation)
        + r"A coupling that violates CP has the factor $(1 \pm \Delta\rho) e^{\pm i \Delta\phi}$, "
        "with the lower signs for the antiparticle. "
        * (len(model.charges) > 1)
        + r"The magnitudes $\rho_n$ and the phases $\phi_n$ are relative to those of the "
        f"amplitude {typeset(labels.get(model.reference, model.reference))}."
    )


def _likelihood(fit: AmplitudeSettings) -> Iterator[str]:
    signal = r"\frac{I(x_i)}{\int \varepsilon I \, d\Phi}"
    sweights, background = fit.sample and fit.sample.sweights, fit.background
    source = "the data's sidebands" if background and background.sidebands else "the inclusive MC"
    if background and background.method == "density":
        density = r"(1 - f_s) \frac{B(x_i)}{\int \varepsilon B \, d\Phi}"
        terms = rf"\sum_i \ln \left[ f_s {signal} + {density} \right]"
        rest = (
            f"The purity $f_s$ is fixed. The background's density $B$ is a kernel estimate from "
            f"{source}, divided by the same estimate of the accepted phase space."
        )
    elif background or sweights:
        terms = rf"\sum_i w_i \ln {signal}"
        rest = (
            "The $w_i$ are sWeights."
            if sweights
            else f"The data have $w_i = 1$, and events from {source} have negative weights that "
            "add up to the background."
        )
        rest += (
            " With negative weights, a small flat part is added to the model and to the data, "
            "which bounds the likelihood. The errors are corrected for the weights as in "
            "Langenbruch, Eur. Phys. J. C 82, 393 (2022)."
        )
    else:
        terms, rest = rf"\sum_i \ln {signal}", "The sample is taken to have no background."
    formula = equation(rf"-\ln \mathcal{{L}} = -{terms}", ",")
    yield (
        f"The unbinned fit minimises{formula}summed over the energy groups, where "
        r"$\varepsilon$ is the efficiency and $d\Phi$ the element of phase space. Integrals over "
        f"$\\varepsilon$ are sums over selected MC events. {rest}"
        + " Each event's intensity is averaged over the resolution in one mass."
        * bool(fit.resolution)
        + f" The fit is simultaneous with {listed(map(escaped, fit.together_with))}."
        * bool(fit.together_with)
        + f" The fit is repeated from {fit.starts} random starts." * bool(fit.starts)
    )
    fraction = r"\frac{\int |\rho_n A_n|^2 \, d\Phi}{\int I \, d\Phi}"
    yield (
        "A fit fraction is integrated over the phase space before any selection,"
        + equation(rf"\mathrm{{FF}}_n = {fraction}")
        + "Because of interference, the fractions need not add up to 100\\%."
    )


def amplitude_method(
    fit: AmplitudeSettings, amplitudes: Mapping[str, str], resonances: Mapping[str, str]
) -> list[str]:
    """Return the paragraphs on a fit, given the labels of its amplitudes and resonances."""
    model = fit.model
    return [
        _amplitudes(model, amplitudes),
        _barriers(model),
        *_lineshapes(model, resonances),
        *_likelihood(fit),
    ]
