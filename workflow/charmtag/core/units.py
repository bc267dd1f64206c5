"""Signs that a number was copied from a paper in MeV or in degrees."""

from math import radians, tau

_HEAVIEST = 20.0  # GeV; no hadron comes near it, and a pion in MeV is far above


def require_gev(value: float, *, most: float = _HEAVIEST) -> float:
    """Return a mass, a width or a collision energy, or raise ValueError if it is in MeV."""
    if value > most:
        raise ValueError(f"{value:g} looks like MeV; write it in GeV, as {value / 1000:g}")
    return value


def doubts_about_phase(phase: float) -> list[str]:
    """Return a warning if a phase in radians is so large that it is probably in degrees."""
    if abs(phase) <= 1.01 * tau:
        return []
    return [f"{phase:g} is more than a turn; if it is in degrees, write {radians(phase):.4f}"]
