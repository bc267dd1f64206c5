"""Files of decays for the commands: .npy, .dat and ROOT."""

from pathlib import Path

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array, Table, concatenate
from charmtag.atomic import atomic_path
from charmtag.documents import read_text
from charmtag.errors import InputError
from charmtag.formats.layout import Layout, recognise

SUFFIXES = (".npy", ".dat", ".root")


class Events:
    """Decays as the model writes them: `momenta` is (events, daughters, 4), energy first."""

    def __init__(
        self,
        momenta: Array,
        weights: Array | float = 1.0,
        generator_density: Array | float = 1.0,
        source: str = "events",
    ) -> None:
        self.momenta, self.source = np.asarray(momenta, dtype=float), source
        try:
            self.weights, self.generator_density = (
                np.ones(self.momenta.shape[:1]) * own for own in (weights, generator_density)
            )
        except ValueError:
            raise InputError(f"{source}: give one weight and one density for each event") from None

    def take(self, rows: Array) -> "Events":
        return Events(
            self.momenta[rows], self.weights[rows], self.generator_density[rows], self.source
        )

    def check(self, daughters: int) -> None:
        if self.momenta.shape[1:] != (daughters, 4):
            raise InputError(
                f"{self.source}: has the shape {self.momenta.shape}; "
                f"the model needs (events, {daughters}, 4)"
            )
        if not (np.isfinite(self.weights).all() and (self.generator_density > 0).all()):
            raise InputError(
                f"{self.source}: a weight is not finite or a generator density not positive; "
                "check them, or remove those events"
            )
        if len(self.weights) and not self.weights.sum() > 0:
            raise InputError(f"{self.source}: the weights' sum is not positive; check them")


def check_suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: unknown kind of event file; use one of {', '.join(SUFFIXES)}")
    return path.suffix.lower()


def read_events(path: Path, masses: list[float], layout: Layout | None = None) -> Events:
    """Read decays into daughters of the given masses. `layout` applies to ROOT files."""
    suffix = check_suffix(path)
    if suffix == ".root":
        return _read_root(path, masses, layout)
    momenta = _read_npy(path) if suffix == ".npy" else _read_dat(path, len(masses))
    return Events(momenta, source=str(path))


def _read_npy(path: Path) -> Array:
    try:
        return np.asarray(np.load(path), dtype=float)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except (ValueError, EOFError, TypeError):
        raise InputError(f"{path}: damaged or no array of numbers; write it again") from None


def _read_dat(path: Path, daughters: int) -> Array:
    rows = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if words := line.partition("#")[0].split():
            try:
                energy, px, py, pz = map(float, words)
            except ValueError:
                raise InputError(
                    f"{path}:{number}: cannot read '{line.strip()[:60]}'; "
                    "write one particle a line, as E px py pz"
                ) from None
            rows.append((energy, px, py, pz))
    if len(rows) % daughters:
        raise InputError(
            f"{path}: {len(rows)} particles make no whole events of {daughters}; "
            "check the model and the end of the file"
        )
    return np.array(rows).reshape(-1, daughters, 4)


def _read_root(path: Path, masses: list[float], layout: Layout | None) -> Events:
    from charmtag.formats.trees import open_root  # uproot is slow to import

    with open_root(path) as file:
        known = (recognise(name, file.tree(name).branches, len(masses)) for name in file.trees)
        # One layout may serve a pair of files of which only the other needs it.
        if layout is None or layout.tree not in file.trees:
            layout = next(filter(None, known), layout)
        if layout is None:
            raise InputError(
                f"{path}: no known layout in its trees {file.trees}; describe it with --layout FILE"
            )
        tree = file.tree(layout.tree)
        if len(layout.daughters) != len(masses):
            raise InputError(
                f"{path}: the layout has {len(layout.daughters)} daughters and the model "
                f"{len(masses)}; list the model's daughters in a --layout FILE"
            )
        branches = layout.branches(tree.branches, f"{path}: tree '{tree.name}'")
        parts = []
        for chunk in map(layout.selected, tree.read_in_chunks(branches)):
            part = {key: layout.optional(key, chunk) for key in ("weight", "generator_density")}
            charge = layout.optional("charge", chunk)
            parts.append(part | {"p4": kinematics.mirror(layout.momenta(chunk, masses), charge)})
    table = concatenate(parts)
    return Events(table["p4"], table["weight"], table["generator_density"], str(path))


def write_events(path: Path, momenta: Array) -> None:
    suffix = check_suffix(path)
    if suffix == ".root":
        from charmtag.formats.trees import write_root

        columns: Table = {}
        for position in range(momenta.shape[1]):
            columns |= kinematics.as_columns(f"p{position + 1}", momenta[:, position])
        with write_root(path, compression="portable") as writer:
            writer.extend("events", columns)
        return
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        if suffix == ".npy":
            np.save(file, momenta)
        else:
            np.savetxt(file, momenta.reshape(-1, 4), fmt="%.15g")
