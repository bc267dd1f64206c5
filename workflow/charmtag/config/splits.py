"""The disjoint parts of a sample that a consistency check compares."""

from typing import Any

from charmtag.config.analysis import Analysis


def parts_of(own: Analysis, split: str) -> dict[str, dict[str, Any]]:
    """Return each part's changes to `yields`.

    Tags and energy groups have single-tag fits of their own already. The two charges do not.
    """
    cp_tags = [tag for tags in own.cp_tags.values() for tag in tags]
    ids = {tag: number for tag, number in own.mode_ids.items() if tag not in cp_tags}
    if split == "tag":
        return {tag: _keeping(own, f"mode == {number}") for tag, number in ids.items()}
    if split == "energy":
        return {
            name: _keeping(own, " || ".join(f"energy == {each}" for each in group))
            for name, group in own.energy_groups.items()
        }
    # A tag that is its own conjugate has no charge. Its double tags are in neither part.
    neutral = [own.mode_ids[tag] for tag in {*cp_tags, *own.modes_without_flavour}]
    if len(neutral) == len(own.mode_ids):
        return {}
    is_neutral = f"mode in {sorted(neutral)}"
    parts = {}
    for name, cut in {"plus": "charge > 0", "minus": "charge < 0"}.items():
        parts[name] = _keeping(own, f"({cut}) && !({is_neutral})" if neutral else cut)
        if own.yields.single_tags:
            parts[name]["single_tags"] = {"keep": f"{cut} || {is_neutral}" if neutral else cut}
    return parts


def _keeping(own: Analysis, cut: str) -> dict[str, Any]:
    return {own.signal_kind: {"keep": f"({own.signal_fit.keep}) && ({cut})"}}
