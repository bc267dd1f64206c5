"""The benchmarks must refuse to compare different answers, and measure only what they name."""

import sys
from pathlib import Path

import numpy as np
import pytest
from benchmarks.answers import agreement
from benchmarks.measuring import command, ratio_row

OURS = {"magnitudes.rho": (2.0, 0.1), "phases.rho": (3.14, 0.1)}


def test_phases_agree_across_a_turn():
    theirs = {"magnitudes.rho": (2.001, 0.1), "phases.rho": (3.143 - 2 * np.pi, 0.101)}

    assert agreement(OURS, theirs) == "values within 0.03σ, errors 1%"


@pytest.mark.parametrize(
    "change",
    [
        {"magnitudes.rho": (2.01, 0.1)},
        {"magnitudes.rho": (2 + 2 * np.pi, 0.1)},
        {"phases.rho": (3.14, 0.11)},
        {"phases.rho": (np.nan, 0.1)},
        {"phases.rho": (3.14, np.nan)},
        {"phases.omega": (1.0, 0.1)},
    ],
)
def test_different_answers_stop_the_table(change):
    with pytest.raises(SystemExit, match="the answers differ"):
        agreement(OURS, OURS | change)


def test_the_ratio_is_the_peers_time_over_ours():
    row = ratio_row("work", "call", 0.02, "laddu", 3.21, "")

    assert (row.ours, row.peer, row.ratio) == ("20 ms", "laddu: 3.21 s", "160×")


def test_a_commands_peak_memory_is_its_own():
    python = Path(sys.executable)

    finished = command(python, python.name, "-c", "print(len(b'x' * 30_000_000))")

    # This process has imported NumPy and pytest, and is larger than that.
    assert finished.output == "30000000\n"
    assert 0.03 < finished.gigabytes < 0.055
