"""TF-PWA's `data` section: the order of the daughters, and its samples as layouts."""

from pathlib import Path
from typing import Any, Literal, Self

import pydantic

from charmtag.amplitude.exchange.tfpwa.config import Foreign
from charmtag.settings.documents import FORMAT, Tree

_SAMPLES = ("data", "phsp", "bg")


class Data(Foreign):
    dat_order: list[str] | None = None
    identical_particles: list[list[str]] | None = None
    r_boost: bool = True
    center_mass: bool = False
    random_z: bool = True
    amp_model: Literal["default", "cached_amp", "cached_shape", "base_factor"] = "default"
    decay_chain_cut: list[Literal["ls_cut"]] = []

    @pydantic.model_validator(mode="after")
    def _is_supported(self) -> Self:
        self.refuse("cp_particles", "decay_cut", "extra_var")
        return self

    def layouts(self, folder: Path) -> tuple[dict[str, Tree], list[str]]:
        """Return a layout for each sample of each group, and notes on what is left out.

        File names are those of the configuration, in its `folder`.
        """
        keys, layouts, notes = self.model_extra or {}, dict[str, Tree](), []
        for sample in (sample for sample in _SAMPLES if keys.get(sample)):
            given = _as_list(keys[sample])
            groups = given if isinstance(given[0], list) else [given]
            for number, group in enumerate(map(_as_list, groups)):
                name = sample + f"_{number + 1}" * (len(groups) > 1)
                if len(group) != 1 or not isinstance(group[0], str):
                    notes.append(
                        f"data.{sample}: its files are not one a group, so it has no layout"
                    )
                    continue
                layouts[name] = {"format": FORMAT, "files": str((folder / group[0]).absolute())}
                for key in ("weight", "charge"):
                    value = _of_group(keys.get(f"{sample}_{key}"), number)
                    if isinstance(value, str):
                        side = str((folder / value).absolute())
                        layouts[name].setdefault("side_files", {})[key] = side
                    elif isinstance(value, int | float):
                        layouts[name][key] = value
                    elif value is not None:
                        notes.append(f"data.{sample}_{key}: it is not one file, and is left out")
        if keys.get("bg"):
            notes.append(
                "data.bg: fit with --background, --subtract and a --purity of 1 less the sum of "
                "its weights over that of the data"
            )
        if keys.get("model", "default") != "default":
            notes.append(f"data.model: the likelihood {keys['model']} is no part of a model file")
        return layouts, notes


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _of_group(values: Any, number: int) -> Any:
    """One value stands for all groups."""
    value = values[number] if isinstance(values, list) and number < len(values) else values
    return value[0] if isinstance(value, list) and len(value) == 1 else value
