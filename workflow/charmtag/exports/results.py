"""A summary's results in one shape, which all exports share."""

from collections.abc import Iterator
from typing import NamedTuple

from charmtag.report.tables.cells import Summary, unit_for
from charmtag.report.tables.rounding import NOISE
from charmtag.report.tables.table_layout import Book

# The unit "%" is only for people: files hold such numbers as shares of 1.
_RATE = "rate"  # a branching fraction, whose unit for people depends on its size
_KINDS = {
    "branching_fractions": ("Branching fractions", _RATE),
    "limits": ("Upper limits on branching fractions", _RATE),
    "expected_limits": (
        "Expected upper limits: the median, and the quantiles at ±1σ and ±2σ",
        _RATE,
    ),
    "fitted_branching_fractions": ("Fitted branching fractions of the searches", _RATE),
    "product_branching_fractions": ("Branching fraction times fit fraction", "%"),
    "ratios": ("Ratios", ""),
    "fractions": ("Fit fractions", "%"),
    "parts": ("Fit fractions of the amplitudes' parts", "%"),
    "phases": ("Phases", "rad"),
    "magnitudes": ("Magnitudes", ""),
    "parameters": ("Lineshape parameters", ""),
    "significances": ("Significances of the amplitudes on removal", "σ"),
    "candidates": ("Significances of further amplitudes", "σ"),
    "significance": ("Significance of the signal", "σ"),
    "cp_even_fraction": ("CP-even fraction", ""),
    "signal_yield": ("Signal yield", ""),
    "signal_efficiency": ("Mean signal efficiency", "%"),
    "yields": ("Yields", ""),
    "region_yields": ("Yields by region", ""),
    "purities": ("Purities", "%"),
    "tag_yields": ("Single-tag yields", ""),
    "single_tag_efficiencies": ("Single-tag efficiencies", "%"),
    "double_tag_efficiencies": ("Double-tag efficiencies", "%"),
    "efficiencies": ("Signal efficiency by energy", "%"),
}
LIMITS = ("limits", "expected_limits")
_OF_A_TAG = {
    "tag_yields": "yield",
    "single_tag_efficiencies": "single_tag_efficiency",
    "double_tag_efficiencies": "double_tag_efficiency",
}


class Kind(NamedTuple):
    """Results of one kind by name, which is "" where there is just one."""

    key: str
    title: str
    unit: str
    scale: float  # from files to that unit
    results: dict[str, Summary]


class Matrix(NamedTuple):
    key: str
    title: str
    cells: list[tuple[str, str, float]]


class Folder(NamedTuple):
    """What one folder below results/ holds: a signal, or the joint results of several."""

    path: str
    summary: Summary
    tables: Book
    decays: list[str]
    energies: list[float]

    @property
    def analysis(self) -> str:
        return self.path.partition("/")[0]

    @property
    def signal(self) -> str:
        return self.path.partition("/")[2]

    @property
    def marks(self) -> list[str]:
        """The words that must stand beside each of its numbers."""
        return ["blind"] * self.summary["blinded"] + ["toy"] * (self.summary["data"] == "toy")

    def kinds(self) -> Iterator[Kind]:
        found = _by_kind(self.summary)
        for key, (title, unit) in _KINDS.items():
            results = {k: own for k, own in found.get(key, {}).items() if own["value"] is not None}
            scale = 100.0 if unit == "%" else 1.0
            if unit == _RATE:
                scale, unit = unit_for(own["value"] for own in results.values())
            if results:
                yield Kind(key, title, unit, scale, results)

    def systematics(self, kind: str, name: str) -> dict[str, float]:
        """Return a result's systematic uncertainties by source."""
        sources = self.summary["systematics"]["sources"]
        errors = {key: own["errors"].get(f"{kind}.{name}") for key, own in sources.items()}
        return {
            key: error
            for key, error in errors.items()
            if error and error > NOISE * abs(self.summary[kind][name]["value"])
        }

    def _is_fixed(self, key: str) -> bool:
        """Arithmetic gives the reference's magnitude an error, whose correlations mean nothing."""
        kind, name = key.split(".", 1)
        return not self.systematics(kind, name)

    def matrices(self) -> Iterator[Matrix]:
        titles = {
            "interference": "Fit fractions, and each pair's whole interference term",
            "correlations": "Statistical correlations of the amplitude fit",
            "systematic_correlations": "Correlations of the total systematic uncertainties",
        }
        found = {
            **self.summary,
            "systematic_correlations": self.summary["systematics"]["correlations"],
        }
        for key, title in titles.items():
            names = found.get(key, {}).get("names", [])
            kept = [
                (k, name)
                for k, name in enumerate(names)
                if key != "systematic_correlations" or not self._is_fixed(name)
            ]
            cells = [
                (row, column, found[key]["matrix"][i][j])
                for i, row in kept
                for j, column in kept
                if j >= i or key != "interference"
            ]
            if len(kept) > 1:
                yield Matrix(key, title, cells)


def _by_kind(summary: Summary) -> dict[str, Summary]:
    if "signals" in summary:  # the rest is in each signal's own folder
        return {"ratios": summary["ratios"]}
    found = {key: summary[key] for key in _KINDS if key in summary}
    for key in found.keys() & {"signal_yield", "signal_efficiency", "cp_even_fraction"}:
        found[key] = {"": found[key]}
    found["significance"] = {"": {"value": summary.get("significance")}}
    for key in ("significances", "candidates"):
        found[key] = {
            k: {"value": own.get("significance")} for k, own in found.get(key, {}).items()
        }
    for key, column in _OF_A_TAG.items():
        found[key] = {
            f"{own['group']} {own['mode']}": own[column] for own in summary.get("tags", [])
        }
    found["efficiencies"] = {
        f"{own['energy']} GeV": own["efficiency"] for own in summary.get("energies", [])
    }
    for name, limit in summary.get("limits", {}).items():
        found["fitted_branching_fractions"] = {name: limit["fitted"]}
        found["expected_limits"] = {
            key: {"value": value, "confidence": limit["confidence"]}
            for key, value in limit.get("expected", {}).items()
        }
    return found
