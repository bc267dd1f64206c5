"""From the options of the `yields` command to components, as the Python interface takes them."""

import re
from collections.abc import Sequence

from charmtag.core.errors import InputError, suggest
from charmtag.settings.documents import Tree

_PLUS_MINUS = re.compile(r"\+-|\+/-|±")
_ARGUMENTS = ("values", "range", "weights", "bins")  # of charmtag.spectrum


def _assignment(option: str, text: str, form: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not (name and value):
        raise InputError(f"{option} {text}: write {form}")
    return name, value


def _parameter_keys(option: str, text: str) -> tuple[str, Tree]:
    name, value = _assignment(option, text, "NAME=VALUE, as in signal.mean=1.968")
    keys = ("value", "error") if option == "--fix" else ("start",)
    try:
        numbers = [*map(float, _PLUS_MINUS.split(value, 1) if option == "--fix" else [value])]
    except ValueError:
        raise InputError(f"{option} {text}: '{value}' is no number; correct it") from None
    return name, dict(zip(keys, numbers, strict=False))


def stated_components(
    signal: str, background: str, more: Sequence[str], fixed: Sequence[str], starts: Sequence[str]
) -> dict[str, Tree]:
    """Return each component's keys. The arguments hold the texts of the options."""
    shapes = {"signal": signal} | (
        {} if background.lower() == "none" else {"background": background}
    )
    for text in more:
        name, shape = _assignment("--component", text, "NAME=SHAPE, as in reflection=gaussian")
        if name in (*shapes, *_ARGUMENTS) or not re.fullmatch(r"\w+", name):
            raise InputError(f"--component {text}: that name is taken, or not one word; change it")
        shapes[name] = shape
    components: dict[str, Tree] = {name: {"shape": shape} for name, shape in shapes.items()}
    stated = [("--fix", text) for text in fixed] + [("--start", text) for text in starts]
    for option, text in stated:
        name, keys = _parameter_keys(option, text)
        component, _, parameter = name.partition(".")
        if component not in components or not parameter:
            remedy = suggest(component, components)
            raise InputError(f"{option} {text}: write COMPONENT.PARAMETER; {remedy}")
        holder = components[component]
        place = holder if parameter == "yield" else holder.setdefault("parameters", {})
        if place.setdefault("size" if parameter == "yield" else parameter, keys) is not keys:
            raise InputError(f"{option} {text}: {name} is stated twice; remove one")
    return components
