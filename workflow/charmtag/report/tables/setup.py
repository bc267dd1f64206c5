"""The tables of what an analysis is given: energies, tags, cuts and the amplitude model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.semileptonic import FORM_FACTOR_RATIOS, POLES, FormFactors
from charmtag.report.tables.cells import printed
from charmtag.report.tables.rounding import as_printed
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.selection.settings import Cut, Selection


@dataclass(frozen=True)
class Setup:
    energy_groups: dict[str, list[float]]
    luminosities: dict[float, float]  # pb⁻¹, of toy data
    tags: dict[str, str]  # each one's decay
    cuts: dict[str, Cut]
    selections: dict[str, Selection]
    model: Model | None


def _windows(by_key: Mapping[Any, tuple[float, float]]) -> dict[Any, str]:
    """Return the windows of one cut, all with the same number of decimals."""
    edges = iter(as_printed(*(edge for window in by_key.values() for edge in window)))
    return {key: f"{next(edges)} to {next(edges)}" for key in by_key}


def _energies(setup: Setup) -> TextTable:
    windows = {name: _windows(cut.by_energy) for name, cut in setup.cuts.items() if cut.by_energy}
    rows = [
        (
            energy,
            group,
            setup.luminosities.get(energy),
            *(by_energy.get(energy) for by_energy in windows.values()),
        )
        for group, energies in setup.energy_groups.items()
        for energy in energies
    ]
    header = ["√s (GeV)", "group", "luminosity before scaling (pb⁻¹)", *windows]
    return text_table("energies", "selection", "Energies", header, rows)


def _tag_modes(setup: Setup) -> TextTable:
    windows = {name: _windows(cut.by_mode) for name, cut in setup.cuts.items() if cut.by_mode}
    rows = [
        (mode, decay, *(by_mode.get(mode) for by_mode in windows.values()))
        for mode, decay in setup.tags.items()
    ]
    return text_table("tag_modes", "selection", "Tag modes", ["mode", "decay", *windows], rows)


def _requirement(cut: Cut) -> str:
    if cut.among:
        return f"among the {cut.among}"
    if cut.best:
        return f"the smallest {cut.best}" + (f", per {' and '.join(cut.per)}" if cut.per else "")
    if cut.window:
        return f"{cut.variable} from {' to '.join(as_printed(*cut.window))}"
    if cut.variable:
        return f"{cut.variable} in the window of its {'tag mode' if cut.by_mode else 'energy'}"
    return cut.keep or f"veto: {cut.reject}"


def _cuts(setup: Setup) -> TextTable:
    rows = [
        (
            name,
            _requirement(cut),
            ", ".join(mode for mode in cut.modes or () if mode in setup.tags),
            ", ".join(key for key, selection in setup.selections.items() if name in selection.cuts),
        )
        for name, cut in setup.cuts.items()
    ]
    header = ["cut", "requirement", "only for", "selections"]
    return text_table("cuts", "selection", "Cuts and vetoes", header, rows)


def _chains(model: Model) -> TextTable:
    rows = [
        (
            part,
            chain,
            format(coefficient, "g" * isinstance(coefficient, float)) if amplitude.chains else "",
            ", ".join(group for group, members in model.groups.items() if name in members),
        )
        for name, amplitude in model.amplitudes.items()
        for part, chain, coefficient in amplitude.parts(name)
    ]
    header = ["", "chain", "coefficient", "groups"]
    return text_table("model", "amplitudes", "Amplitudes of the model", header, rows)


def _resonances(model: Model) -> TextTable:
    used = set().union(*(chain.resonances() for chain in model.chains))
    rows = []
    for name, resonance in model.resonances.items():
        values = {
            key: "floats" if f"{name}.{key}" in model.free_parameters else printed([value])
            for key, value in resonance.values().items()
        }
        mass, width = values.pop("mass", ""), values.pop("width", "")
        rest = ", ".join(f"{key} = {value}" for key, value in values.items())
        if name in used:
            rows.append((name, resonance.jp, resonance.shape, mass, width, rest))
    header = ["", "spin and parity", "shape", "mass (GeV)", "width (GeV)", "other parameters"]
    return text_table("resonances", "amplitudes", "Resonances", header, rows)


def _form_factors(stated: FormFactors) -> TextTable:
    free = {*FORM_FACTOR_RATIOS, *stated.floating, *stated.constrained}.difference(stated.fixed)
    rows = [
        (f"{key} (GeV)" if key in POLES else key, "floats" if key in free else printed([value]))
        for key, value in stated
        if key in (*FORM_FACTOR_RATIOS, *POLES)
    ]
    return text_table(
        "model_form_factors", "amplitudes", "Form factors of the model", ["", "value"], rows
    )


def setup_tables(setup: Setup) -> Iterator[TextTable]:
    yield from (_energies(setup), _tag_modes(setup), _cuts(setup))
    if setup.model:
        yield from (_chains(setup.model), _resonances(setup.model))
    if setup.model and setup.model.form_factors:
        yield _form_factors(setup.model.form_factors)
