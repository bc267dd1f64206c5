"""TF-PWA's common lineshapes, each as the keys of a resonance and a constant factor."""

from charmtag.amplitude.exchange.draft import Draft, Given
from charmtag.amplitude.exchange.formulas import blatt_weisskopf, breakup_text, complex_root
from charmtag.amplitude.exchange.sources import unsupported
from charmtag.amplitude.exchange.tfpwa.config import Particle
from charmtag.amplitude.exchange.tfpwa.variables import shape_keys, variable
from charmtag.settings.documents import Tree

MODELS = ("default", "BWR", "BW", "GS_rho", "LASS", "Flatte", "FlatteC", "exp", "one")
_LOOP_MASSES = [0.13957039, 0.1349768]  # GeV; it takes π+π0 for every ρ


def require_known_model(name: str, particle: Particle) -> None:
    if particle.model not in MODELS:
        raise unsupported(f"the model {particle.model} of {name}", f"use {', '.join(MODELS)}")


def lineshape(
    name: str, particle: Particle, draft: Draft, wave: int, radius: float, is_open: bool
) -> tuple[Tree, float]:
    """Its width runs in that `wave`. The decay `is_open` if the nominal masses allow it."""
    given = {key: Given(variable(name, key), 0.0) for key in shape_keys(particle)}
    model = particle.model
    if model.startswith("Flatte"):
        widths = [
            f"g_{n} * {complex_root(breakup_text(a, b))}"
            for n, (a, b) in enumerate(particle.mass_list)
        ]
        if not widths:
            raise ValueError(f"{name} has no mass_list; give the masses of each channel")
        sign = "-" if model == "FlatteC" else "+"
        formula = f"1 / (mass^2 - s {sign} i * mass * ({' + '.join(widths)}) / m)"
        guide = {"mass": given.pop("mass"), "width": particle.width or 0.1}  # for the sampler
        return {"shape": "formula", "formula": formula, **guide, "parameters": given}, 1.0
    if "width" not in given:
        if model in ("BW", "LASS"):
            raise ValueError(f"{name} has no width; give it one")
        mass = draft.constant(given.pop("mass")) if "mass" in given else particle.mass
        keys = {"shape": "formula", "formula": "exp(-abs(a) * m)", "parameters": given}
        return (keys if given else {"shape": "flat"}) | ({"q0_mass": mass} if mass else {}), 1.0
    pole, is_default = {key: given[key] for key in ("mass", "width")}, model in MODELS[:2]
    factor = draft.start(given["width"]) if particle.width_norm and is_default else 1.0
    if model == "BW" or (not particle.running_width and model != "LASS"):
        return {"shape": "constant_width", **pole}, factor
    if not is_open:
        if not is_default:
            raise unsupported(f"the {model} of {name}, below its threshold,", "use the default")
        barrier = blatt_weisskopf(f"q^2 * {radius}^2", wave, has_power=False)
        formula = f"1 / (mass^2 - s - i * mass^2 * width / m * {barrier})"
        return {"shape": "formula", "formula": formula, **pole}, factor
    if model == "LASS":
        return {"shape": "lass", **pole, **_scattering(draft, given)}, 2.0
    shape = {"shape": "gounaris_sakurai", "loop_masses": _LOOP_MASSES} if model == "GS_rho" else {}
    return {**shape, **pole, "width_wave": wave}, factor


def _scattering(draft: Draft, given: dict[str, Given]) -> Tree:
    for parameter in (given["a"], given["r"]):  # TF-PWA takes their moduli
        draft.unknowns.values[parameter.name] = abs(draft.start(parameter))
    phases = {"background_magnitude": 1, "background_phase": 0, "resonance_phase": 0}
    lengths = {"scattering_length": given["a"], "effective_range": given["r"]}
    return {**lengths, **phases, "over_phase_space": True}
