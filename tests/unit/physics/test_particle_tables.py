"""The particle tables that are kept on disk, against the package that they come from."""

import subprocess
import sys

from particle import Particle

from charmtag.physics.particles import species
from charmtag.physics.resonances import listed

ASKED = """
import sys
from charmtag.physics.particles import species
from charmtag.physics.resonances import listed
print(species("D_s+"), listed("K2*(1430)0"), "particle" in sys.modules)
"""


def test_a_later_process_gets_the_same_particles_without_reading_the_tables(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first, later = (subprocess.check_output([sys.executable, "-c", ASKED], text=True) for _ in "12")

    expected = f"{species('D_s+')} {listed('K2*(1430)0')}"
    assert (first.strip(), later.strip()) == (f"{expected} True", f"{expected} False")
    assert species("D_s+").mass == Particle.from_pdgid(431).mass / 1000
