"""AmpGen's lineshapes, each as the keys of a resonance and a constant factor."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from charmtag.amplitude.exchange.ampgen.decays import Decay, parse_decay
from charmtag.amplitude.exchange.ampgen.options import Options
from charmtag.amplitude.exchange.ampgen.particles import ParticleTable
from charmtag.amplitude.exchange.draft import Draft, Given
from charmtag.amplitude.exchange.formulas import blatt_weisskopf, breakup_text, complex_root
from charmtag.amplitude.exchange.sources import at, unsupported
from charmtag.amplitude.lineshapes.k_matrix import PiPiKMatrix
from charmtag.amplitude.lineshapes.shapes import gounaris_sakurai_numerator
from charmtag.amplitude.model.coupling_keys import Coupling
from charmtag.settings.documents import Tree

STABLE_WIDTH = 1e-6  # GeV; a narrower particle has no propagator
_MOST_KNOTS = 1000
# The masses in AmpGen's ππ K-matrix, in GeV. Its η′ is 10 MeV too heavy.
_PION, _KAON, _ETA, _ETA_PRIME = 0.13957, 0.493677, 0.547862, 0.96778
_CHANNELS = {
    "pipi": [_PION] * 2,
    "KK": [_KAON] * 2,
    "4pi": [_PION] * 4,
    "EtaEta": [_ETA] * 2,
    "EtapEta": [_ETA, _ETA_PRIME],
}
_FOCUS_TERMS = {"Kpi": "elastic", "KEta": "inelastic", "I32": "isospin32_0"}


class Shape(NamedTuple):
    """The `barrier` is plain, threshold, gaussian or none. It has the `radius` in GeV⁻¹."""

    keys: Tree
    factor: float = 1.0
    barrier: str = "none"
    radius: Given | None = None


def k_factor(mass: float, width: float) -> float:
    """Return the root of the constant that normalises a Breit-Wigner distribution."""
    gamma = mass * math.hypot(mass, width)
    return math.sqrt(8**0.5 * mass * width * gamma / (math.pi * math.sqrt(mass**2 + gamma)))


class Lineshapes:
    """`default` is the option of all lineshapes that state none."""

    def __init__(
        self, options: Options, particles: ParticleTable, draft: Draft, default: str
    ) -> None:
        self._options, self._particles, self._draft = options, particles, draft
        self._default = default

    def of(self, decay: Decay, is_parent: bool = False) -> Shape:
        listed = decay.particle
        is_bare = is_parent or "NonRes" in listed.name
        name, _, option = (decay.lineshape or "BW").partition(".")
        name = "FormFactor" if name == "BW" and is_bare else name
        barriers = {"": "plain", "BL": "threshold"}
        known: dict[str, tuple[Callable[[Decay, str], Shape], str]] = {
            "FormFactor": (self._flat, "|BL"),
            "ExpFF": (lambda *given: self._flat(*given)._replace(barrier="gaussian"), "|BL"),
            "None": (lambda *given: self._flat(*given)._replace(barrier="none"), "|BL"),
        }
        if not is_parent:
            known |= {
                "BW": (self._breit_wigner, "|BL"),
                "SBW": (self._constant_width, "|BL"),
                "GounarisSakurai": (self._gounaris_sakurai, "|IncludeRadiusInWidth"),
                "GSpline": (self._spline_width, "|EFF"),
                "LASS": (self._lass, "|BW|NR|BL"),
                "GLASS": (self._generalised_lass, "|BL"),
                "Flatte": (self._flatte, "|kFactor|BL"),
                "CoupledChannel": (self._coupled_channels, "|BL"),
                "kMatrix": (self._k_matrix, r"(pole|prod)(KK)?\.[0-4]"),
                "FOCUS": (self._focus, "Kpi|KEta|I32"),
            }
        option = option or self._default
        if name not in known or not re.fullmatch(known[name][1], option):
            feature = ".".join(filter(None, [name, option]))
            raise unsupported(f"the lineshape {feature} of {listed.name}", "choose another")
        shape = known[name][0](decay, option)
        is_usual = shape.barrier == "plain"
        return shape._replace(barrier=barriers.get(option, "plain")) if is_usual else shape

    def _given(self, name: str, default: float | None = None, key: str = "") -> Given:
        self._options.require_readable(name)
        if default is None and name not in self._options.unknowns.table:
            raise ValueError(f"the parameter {name} is missing; define it, or import its file")
        return Given(name, default or 0.0, key)

    def _property(self, decay: Decay, key: str) -> Given:
        """Return a mass, a width or a radius. A value for the antiparticle holds too."""
        listed, table = decay.particle, self._options.unknowns.table
        names = [f"{name}_{key}" for name in self._particles.with_conjugate(listed)]
        for name in names:
            self._options.require_readable(name)
        return Given(next((n for n in names if n in table), names[0]), getattr(listed, key))

    def _pole(self, decay: Decay, **keys: object) -> Shape:
        mass, width = self._property(decay, "mass"), self._property(decay, "width")
        if not self._draft.start(mass) > 0 or not self._draft.start(width) > STABLE_WIDTH:
            raise unsupported(f"{decay.particle.name}, without a mass or a width,", "give it both")
        factor = k_factor(self._draft.start(mass), self._draft.start(width))
        keys = {"mass": mass, "width": width, **keys}
        return Shape(keys, factor, "plain", self._property(decay, "radius"))

    def _flat(self, decay: Decay, _option: str) -> Shape:
        return Shape({"shape": "flat"}, 1.0, "plain", self._property(decay, "radius"))

    def _breit_wigner(self, decay: Decay, _option: str) -> Shape:
        return self._pole(decay)

    def _constant_width(self, decay: Decay, _option: str) -> Shape:
        return self._pole(decay, shape="constant_width")._replace(barrier="none")

    def _gounaris_sakurai(self, decay: Decay, option: str) -> Shape:
        pion = self._particles["pi+"].mass
        shape = self._pole(decay, shape="gounaris_sakurai", loop_masses=[pion, pion])
        mass, width = (self._draft.start(shape.keys[key]) for key in ("mass", "width"))
        numerator = gounaris_sakurai_numerator(mass, width, math.sqrt(mass**2 / 4 - pion**2), pion)
        keys = shape.keys | ({} if option else {"radius": 0})
        return shape._replace(keys=keys, factor=shape.factor / float(numerator))

    def _spline_width(self, decay: Decay, option: str) -> Shape:
        """The knots are evenly spaced in s. Below them, AmpGen takes the last knot's width."""
        name = f"{decay.particle.name}::Spline"
        if name not in self._options.lines:
            raise ValueError(f"its GSpline has no knots; add the line '{name} COUNT LOW HIGH'")
        words, origin = self._options.lines[name]
        with at(origin):
            if len(words) != 3 or not words[0].isdecimal() or not 1 < int(words[0]) < _MOST_KNOTS:
                raise ValueError(f"{name}: give 2 to {_MOST_KNOTS} knots, and the range of s")
            count, low, high = int(words[0]), float(words[1]), float(words[2])
            squares = [low + (high - low) * n / (count - 1) for n in range(count)]
            masses = [round(math.sqrt(s), 10) for s in squares]
        widths = [self._draft.constant(self._given(f"{name}::Gamma::{n}")) for n in range(count)]
        table = {"masses": masses, "widths": widths, "interpolation": "cubic", "below": widths[-1]}
        shape = self._pole(decay, width_table=table)
        return shape._replace(barrier="gaussian") if option else shape

    def _lass_of(self, decay: Decay, prefix: str, **keys: object) -> Shape:
        scattering = {
            "scattering_length": self._given(f"{prefix}::a", 2.07),
            "effective_range": self._given(f"{prefix}::r", 3.32),
        }
        stated = {"shape": "lass", "resonance_phase": 0, "over_phase_space": True, **scattering}
        return Shape(self._pole(decay, **stated, **keys).keys, 2.0)

    def _lass(self, decay: Decay, option: str) -> Shape:
        sizes = {"background_magnitude": option != "BW", "resonance_magnitude": option != "NR"}
        keys = {key: float(is_kept) for key, is_kept in sizes.items()}
        return self._lass_of(decay, "LASS", background_phase=0, **keys)

    def _generalised_lass(self, decay: Decay, _option: str) -> Shape:
        prefix = f"{decay.particle.name}::GLASS"
        names = {
            "background_magnitude": ("F", 1.0),
            "background_phase": ("phiF", 0.0),
            "resonance_magnitude": ("R", 1.0),
            "production_phase": ("phiR", 0.0),
        }
        keys = {key: self._given(f"{prefix}::{name}", x) for key, (name, x) in names.items()}
        return self._lass_of(decay, prefix, **keys)

    def _flatte(self, decay: Decay, option: str) -> Shape:
        def rho(a: str, b: str = "") -> str:
            first, second = (self._particles[name].mass for name in (a, b or a))
            lower = f" * (1 - {(first - second) ** 2:.12g} / s)" * bool(b)
            return complex_root(f"(1 - {(first + second) ** 2:.12g} / s){lower}")

        if decay.particle.name == "f(0)(980)0":
            given = self._given("Flatte::gPi", 0.165), self._given("Flatte::gK_by_gPi", 4.21)
            light = f"({rho('pi0')} + 2 * {rho('pi+')}) / 3"
            kaons = f"({rho('K0')} + {rho('K+')}) / 2"
        elif decay.particle.name == "a(0)(980)0":
            given = (
                self._given("Flatte::g2pieta", 0.175),
                self._given("Flatte::g2KK_by_g2pieta", 1.2),
            )
            light, kaons = rho("eta0", "pi+"), rho("K+")
        else:
            raise unsupported(f"the Flatte of {decay.particle.name}", "use CoupledChannel")
        width, top = f"(g * ({light} + ratio * {kaons}))", "1"
        if option == "kFactor":  # at the complex width
            gamma = f"mass * sqrt(mass^2 + {width}^2)"
            top = f"sqrt(sqrt(8) * mass * {width} * {gamma} / (pi * sqrt(mass^2 + {gamma})))"
        keys = {
            "shape": "formula",
            "formula": f"{top} / (mass^2 - s - i * mass * {width})",
            "mass": self._property(decay, "mass"),
            "width": decay.particle.width,  # for the sampler
            "parameters": dict(zip(("g", "ratio"), given, strict=True)),
        }
        return Shape(keys)

    def _coupled_channels(self, decay: Decay, _option: str) -> Shape:
        name = f"{decay.particle.name}_channels"
        words, origin = self._options.lines.get(name, ([], decay.origin))
        parameters, widths = {}, []
        with at(origin):
            if not words or len(words) % 2:
                raise ValueError(f"{name} must list pairs of a decay and its coupling")
            for number, (text, coupling) in enumerate(zip(words[::2], words[1::2], strict=True), 1):
                channel = parse_decay(text, self._particles, origin)
                if len(channel.final_state()) != 2 or channel.lineshape:
                    raise unsupported(f"the channel {text}", "give it two daughters")
                q2 = breakup_text(*(daughter.particle.mass for daughter in channel.daughters))
                z2 = f"max({q2}, 0) * {self._draft.constant(self._property(channel, 'radius'))}^2"
                barrier = f" * {blatt_weisskopf(z2, channel.wave, True)}" * bool(channel.wave)
                parameters[f"g{number}"] = self._given(coupling)
                widths.append(f"g{number} * {complex_root(q2)}{barrier}")
        formula = f"1 / (mass^2 - s - i * mass * ({' + '.join(widths)}) / (8 * pi * m))"
        shape = self._pole(decay, shape="formula", formula=formula, parameters=parameters)
        return shape._replace(
            keys=shape.keys | {"width": self._draft.constant(shape.keys["width"])}
        )

    def _k_matrix(self, decay: Decay, option: str) -> Shape:
        constant = self._draft.constant
        scattering = [constant(self._given(f"f_scatt{n}")) for n in range(len(_CHANNELS))]
        poles: list[Tree] = [
            {
                "mass": self._given(f"IS_p{n}_mass", key=f"pole{n}_mass"),
                "couplings": [
                    self._given(f"IS_p{n}_{channel}", key=f"pole{n}_coupling{k}")
                    for k, channel in enumerate(_CHANNELS, 1)
                ],
            }
            for n in range(1, 6)
        ]
        terms = {}
        for lineshape, pair in decay.terms or [(decay.lineshape, None)]:
            _, kind, number = lineshape.split(".")
            terms[f"{'pole' if 'pole' in kind else 'production'}{int(number) + 1}"] = pair
        keys = {
            "shape": "pipi_k_matrix",
            "terms": terms,
            "observed": 1 + ("KK" in option),
            "production_pole": self._given(f"{decay.particle.name}_s0_prod", -0.07),
            "background_pole": self._given("s0_scatt", -3.92637),
            "adler_pole": self._given("sA0", -0.15),
            "adler_zero": constant(self._given("sA", 1.0)) * _PION**2 / 2,
            "regulator": 1e-6,
            "channels": [{"daughters": masses} for masses in _CHANNELS.values()],
            "poles": poles,
            "background": [scattering, *([f, 0, 0, 0, 0] for f in scattering[1:])],
        }
        usual = PiPiKMatrix(jp="0+", terms={"pole1": Coupling(magnitude=1, phase=0)})
        if keys["background"] == usual.background:
            del keys["background"]
        numbers = [parameter for pole in poles for parameter in (pole["mass"], *pole["couplings"])]
        if not self._draft.unknowns.moves(*(parameter.name for parameter in numbers)) and all(
            self._draft.start(parameter) == usual.values()[parameter.key] for parameter in numbers
        ):
            del keys["poles"]
        return Shape(keys)

    def _focus(self, decay: Decay, _option: str) -> Shape:
        for listed in map(self._particles.__getitem__, ("K+", "pi+", "eta'(958)0")):
            self._draft.head["particles"].setdefault(listed.evtgen_name, {"mass": listed.mass})
        terms = {}
        for lineshape, pair in decay.terms or [(decay.lineshape, None)]:
            if (term := _FOCUS_TERMS.get(lineshape.partition(".")[2])) is None:
                raise unsupported(f"the lineshape {lineshape}", "choose another")
            terms[term] = pair
        return Shape({"shape": "focus", "terms": terms})
