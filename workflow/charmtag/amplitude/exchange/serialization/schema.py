"""The parts of an amplitude-serialization file that define its models. All is in GeV."""

import cmath
import re
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat

from charmtag.amplitude.exchange.sources import MOST_CHAINS
from charmtag.amplitude.lineshapes.base import Orbital
from charmtag.physics.descriptors import spin_value

CYCLIC = {1: (2, 3), 2: (3, 1), 3: (1, 2)}  # a resonance's daughters, by its spectator


def _spin(given: Any) -> float:
    if not re.fullmatch(r"[+-]?(\d|1\d)(/2)?", str(given)):
        raise ValueError("write a spin like 1 or 3/2")
    return spin_value(str(given))


def _complex(given: Any) -> complex:
    text = re.sub(r"im?$", "j", "".join(str(given).split())).replace("+-", "-")
    if not cmath.isfinite(number := complex(text)):
        raise ValueError("this must be a finite number, like 1.2 - 3.4i")
    return number


Spin = Annotated[float, pydantic.BeforeValidator(_spin)]
Number = Annotated[complex, pydantic.PlainValidator(_complex)]
Topology = tuple[tuple[int, int], int]


class Part(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="allow", allow_inf_nan=False, defer_build=True)


class State(Part):
    index: int
    name: str
    spin: Annotated[Spin, Field(ge=0, le=4.5)]
    mass: NonNegativeFloat


class Kinematics(Part):
    initial_state: State
    final_state: list[State]


class Vertex(Part):
    node: tuple[int, int] | Topology
    type: Literal["ls", "helicity", "parity"]
    formfactor: str = ""
    orbital: Orbital = Field(0, alias="l")
    spin: Spin = Field(0.0, alias="s")
    helicities: tuple[Spin, Spin] = (0.0, 0.0)
    parity_factor: Literal["+", "-"] = "+"


class Propagator(Part):
    spin: Annotated[Spin, Field(ge=0, le=4.5)]
    parametrization: str


class Chain(Part):
    name: str = ""
    topology: Topology
    weight: Number
    propagators: tuple[Propagator]
    vertices: tuple[Vertex, Vertex]


class Description(Part):
    kinematics: Kinematics
    chains: list[Chain] = Field(min_length=1, max_length=MOST_CHAINS)


class Variable(Part):
    node: Any
    mass_phi_costheta: tuple[str, str, str]


class Distribution(Part):
    name: str
    type: Literal["HadronicUnpolarizedIntensity"]
    variables: list[Variable] = []
    decay_description: Description


class Channel(Part):
    ma: NonNegativeFloat
    mb: NonNegativeFloat
    orbital: Orbital = Field(alias="l")
    radius: NonNegativeFloat = Field(alias="d")


class BreitWigner(Channel):
    mass: PositiveFloat
    width: PositiveFloat


class CoupledChannel(Channel):
    gsq: NonNegativeFloat


class Multichannel(Part):
    mass: PositiveFloat
    channels: list[CoupledChannel] = Field(min_length=1)


class Polynomial(Part):
    coefficients: list[Number] = Field(min_length=1)


class Expression(Part):
    expression: str


class FormFactor(Part):
    type: Literal["BlattWeisskopf", "MomentumPower"]
    orbital: Orbital = Field(alias="l")
    radius: NonNegativeFloat = 0.0


class Function(Part):
    name: str
    type: str


class Value(Part):
    name: str
    value: float


class Point(Part):
    name: str
    parameters: list[Value]


class CheckValue(Part):
    point: str
    distribution: str
    value: Number


class Misc(Part):
    amplitude_model_checksums: list[CheckValue] = Field([], max_length=MOST_CHAINS)


class File(Part):
    distributions: list[Distribution] = Field(min_length=1, max_length=100)
    functions: list[Function] = []
    parameter_points: list[Point] = []
    misc: Misc = Misc()


def topology_sign(spectator: int, spins: list[float]) -> int:
    """Return a chain's amplitude in the format over ours, given the three daughters' `spins`.

    The format aligns all chains with that of the spectator 1, by rotations in the decay plane. For
    fermions, those differ from our pure boosts by a whole turn of the daughter that is neither that
    one nor the chain's own spectator.
    """
    return -1 if spectator != 1 and spins[4 - spectator] % 1 else 1
