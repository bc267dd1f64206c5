"""The detector card. Lengths are in cm, times in ns, momenta in GeV and angles in radians."""

from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from charmtag.settings.documents import Document, Interval, Name, Settings, Share


class Tracking(Settings):
    max_cos_theta: Share
    plateau: Share
    half_efficiency_pt: PositiveFloat
    turn_on_width: PositiveFloat
    decay_radius: NonNegativeFloat  # a particle that decays inside is lost
    production_radius: PositiveFloat  # efficiency falls as exp(−(r/this)²)
    curvature_resolution: PositiveFloat  # σ(p)/p = this · pt ⊕ scattering/β
    scattering_resolution: NonNegativeFloat
    angle_resolution: PositiveFloat  # σ(angle) = this ⊕ angle_scattering/(βp)
    angle_scattering: NonNegativeFloat
    position_resolution: PositiveFloat  # σ(position) = this ⊕ position_scattering/(βp)
    position_scattering: NonNegativeFloat
    tail_share: Share  # of tracks whose errors are tail_factor times the stated ones
    tail_factor: PositiveFloat
    field: NonNegativeFloat  # tesla
    kaon_factor: PositiveFloat = 1.0  # on the plateau


class Identification(Settings):
    dedx_resolution: PositiveFloat
    tof_resolution: PositiveFloat
    tof_radius: PositiveFloat
    tof_efficiency: Share
    tail_share: Share
    tail_factor: PositiveFloat
    muon_momentum: PositiveFloat  # above it, muons reach the muon counter
    punch_through: Share  # of the hadrons above that momentum
    # Within its range, a track passes a depth d of iron with the chance reach·exp(−d/attenuation).
    muon_reach: Share = 0.96
    muon_attenuation: PositiveFloat = 600.0
    hadron_reach: Share = 0.2
    hadron_attenuation: PositiveFloat = 18.0
    iron_loss: PositiveFloat = 0.0115  # GeV/cm
    iron_thickness: PositiveFloat = 56.0


class Layer(Settings):
    radius: PositiveFloat
    thickness: float = Field(ge=0, le=0.1)  # in radiation lengths


class Calorimeter(Settings):
    radius: PositiveFloat
    barrel: Interval  # in |cos θ|
    end_cap: Interval
    threshold: PositiveFloat
    efficiency: Share
    turn_on_energy: PositiveFloat  # photons are found with efficiency · (1 − exp(−E/this))
    stochastic_resolution: PositiveFloat  # σ(E)/E = this/E^¼ ⊕ noise/E
    noise: NonNegativeFloat
    end_cap_factor: PositiveFloat
    leaking_share: Share  # of showers that lose an exponential part of their energy
    leakage: NonNegativeFloat  # its mean
    angle_resolution: PositiveFloat  # σ(angle) = this/√E
    electron_loss: NonNegativeFloat  # its mean, in the material before the calorimeter
    ionisation: PositiveFloat  # what a track leaves if it does not shower
    interacting_share: Share  # of hadrons, which shower


class FakeShowers(Settings):
    noise_per_event: NonNegativeFloat
    noise_energy: PositiveFloat  # mean above the threshold
    noise_times: Interval
    per_charged_hadron: NonNegativeFloat
    per_neutral_hadron: NonNegativeFloat
    hadron_energy: PositiveFloat
    hadron_angle: PositiveFloat  # mean distance from the hadron's impact


class DetectorCard(Document):
    tracking: Tracking
    identification: Identification
    material: dict[Name, Layer] = {}
    calorimeter: Calorimeter
    fake_showers: FakeShowers


def as_record(part: Settings) -> Any:
    """Return a part of the card in the form that kernels take, with the same attributes."""
    values = part.model_dump()
    kind = [(name, "f8", np.shape(value)) for name, value in values.items()]
    return np.rec.array([tuple(values.values())], dtype=kind)[0]
