"""The models, the toy events and the programs of one run of the benchmarks."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

import charmtag
from benchmarks.measuring import ROOT

OURS, RELEASE = Path(sys.executable), "1db1079"
KKPIPI0, DATA_EVENTS, MC_EVENTS = ROOT / "tests/reference/ds_kkpipi0.yaml", 3088, 1_000_000
FLOATED, START = "K1(1270)", {"mass": 1.26, "width": 0.1}  # the truth is 1.272 and 0.087
FLOATING = [f"{FLOATED}.{key}" for key in START]
_FEWEST_EVENTS = 30_000  # with less MC, the fits are not valid


@dataclass(frozen=True)
class Bench:
    """`peers` holds the other programs, and `folder` this run's files."""

    peers: Path
    folder: Path
    scale: float = 1.0

    @property
    def release(self) -> Path:
        """The checkout of the earlier release."""
        return self.peers / "release"

    @property
    def both_releases(self) -> tuple[Path, Path]:
        """Our Python, and that of the earlier release."""
        return OURS, self.release / ".venv/bin/python"

    def python(self, peer: str) -> Path:
        return self.peers / peer / "bin/python"

    def size(self, full: int, least: int = _FEWEST_EVENTS) -> int:
        return max(round(self.scale * full), min(least, full))

    def toy(self, model: Path, count: int, seed: int = 1, flat: bool = False) -> Path:
        """Return a .npy file of decays. All rows that ask for the same ones share it."""
        path = self.folder / f"{model.stem}_{count}_{seed}_{'flat' if flat else 'data'}.npy"
        if not path.exists():
            np.save(path, charmtag.generate(charmtag.load_model(model), count, seed, flat))
        return path

    def flat(self, model: Path, count: int) -> Path:
        return self.toy(model, count, flat=True)

    def write_model(self, name: str, keys: dict[str, Any]) -> Path:
        path = self.folder / f"{name}.yaml"
        path.write_text(yaml.safe_dump(keys, sort_keys=False))
        return path

    def unseen(self, model: Path) -> Path:
        """Return the model with its widths changed by 10⁻⁹, so that no stored result fits it."""
        keys, rng = yaml.safe_load(model.read_text()), np.random.default_rng()
        for resonance in keys["resonances"].values():
            if "width" in resonance:
                resonance["width"] *= 1 + 1e-9 * rng.random()
        return self.write_model("unseen", keys)

    def displaced(self) -> Path:
        """Return ds_kkpipi0 with the lineshape that floats at its `START`."""
        keys = yaml.safe_load(KKPIPI0.read_text())
        resonance = keys["resonances"][FLOATED]
        resonance |= START | {"q0_mass": resonance["mass"]}  # as in laddu's columns
        return self.write_model("displaced", keys)
