"""The disjoint parts of a sample that a consistency check compares."""

from charmtag.config.analysis import Analysis

YieldChanges = dict[str, dict[str, str]]  # an overlay of the settings `yields`


def modes_with_flavour(analysis: Analysis) -> dict[str, int]:
    """Return the ids of the modes that tell a particle from its antiparticle, by their names."""
    neutral = {*analysis.cp_modes, *analysis.modes_without_flavour}
    return {mode: number for mode, number in analysis.mode_ids.items() if mode not in neutral}


def parts_of(analysis: Analysis, split: str) -> dict[str, YieldChanges]:
    """Return, for each part of the sample, the changes to `yields` that select it.

    `split` is "tag", "energy" or "charge". Single tags are fitted for each mode and energy group
    anyway, so only the split by charge changes their fits too.
    """
    ids = {tag: n for tag, n in analysis.mode_ids.items() if tag not in analysis.cp_modes}
    if split == "tag":
        return {tag: _keeping(analysis, f"mode == {number}") for tag, number in ids.items()}
    if split == "energy":
        return {
            name: _keeping(analysis, " || ".join(f"energy == {energy}" for energy in group))
            for name, group in analysis.energy_groups.items()
        }
    # A tag that is its own conjugate has no charge. Its double tags are in neither part.
    neutral = {*analysis.mode_ids.values()} - {*modes_with_flavour(analysis).values()}
    if len(neutral) == len(analysis.mode_ids):
        return {}
    is_neutral = f"mode in {sorted(neutral)}"
    parts = {}
    for name, cut in {"plus": "charge > 0", "minus": "charge < 0"}.items():
        parts[name] = _keeping(analysis, f"({cut}) && !({is_neutral})" if neutral else cut)
        if tags := analysis.yields.single_tags:
            keep = f"{cut} || {is_neutral}" if neutral else cut
            keep = keep if tags.keep == "true" else f"({tags.keep}) && ({keep})"
            parts[name]["single_tags"] = {"keep": keep}
    return parts


def _keeping(analysis: Analysis, cut: str) -> YieldChanges:
    return {analysis.signal_kind: {"keep": f"({analysis.signal_fit.keep}) && ({cut})"}}
