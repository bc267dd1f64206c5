"""Particle tables in AmpGen's format, with its values for a few particles."""

# The stem, the charge, the mass and width in MeV, J, P, the kind of antiparticle, the PDG's number
# and the quarks.
_PARTICLES = """
pi + 139.57018 0 0 - B 211 uD
pi 0 134.9766 0 0 - _ 111 uU
K + 493.677 0 0 - B 321 uS
K 0 497.614 0 0 - F 311 dS
eta 0 547.853 0.0013 0 - _ 221 uU
eta'(958) 0 957.66 0.205 0 - _ 331 uU
p + 938.27203 0 1/2 + B 2212 uud
D 0 1864.84 1.6e-9 0 - F 421 cU
D + 1869.62 6e-10 0 - B 411 cD
Lambda(c) + 2286.46 3e-9 1/2 + F 4122 udc
rho(770) 0 775.49 149.4 1 - _ 113 (uU-dD)/sqrt(2)
rho(770) + 775.49 149.4 1 - B 213 uD
omega(782) 0 782.65 8.49 1 - _ 223 x(uU+dD)+y(sS)
phi(1020) 0 1019.455 4.26 1 - _ 333 x(uU+dD)+y(sS)
f(0)(980) 0 980 70 0 + _ 9010221 unknown
K*(892) 0 896 50.3 1 - F 313 dS
K(0)*(1430) 0 1425 270 0 + F 10311 dS
K(1)(1270) + 1272 90 1 + F 10323 uS
K(2)*(1430) + 1425.6 98.5 2 + F 325 uS
K(1460) + 1460 260 0 - F 100321 uS
Lambda(1520) 0 1519.5 15.6 3/2 - F 3124 uds
Lambda(1600) 0 1600 150 1/2 + F 23122 uds
Delta(1232) ++ 1232 118 3/2 + F 2224 uuu
"""
_SPECIAL = """
PiPi0 0 9970 9.9e9 0 + _ 998100 x(uU+dD)+y(sS)
KPi0 0 9980 9.9e9 0 + F 998110 dS
rhoOmega0 0 9990 9.9e9 1 - _ 998130 (uU-dD)/sqrt(2)
"""


def write_tables(root):
    (root / "options").mkdir()
    for name, rows in (("mass_width", _PARTICLES), ("MintDalitzSpecialParticles", _SPECIAL)):
        lines = ["* a comment"]
        for row in rows.strip().splitlines():
            stem, charge, mass, width, spin, parity, anti, number, quarks = row.split()
            cells = [mass, 0, 0, width, 0, 0, "", "", spin, parity, "", anti.strip("_"), number]
            lines.append(" ,".join(map(str, [*cells, charge, "", "R", stem, quarks])))
        (root / "options" / f"{name}.csv").write_text("\n".join(lines))
    return root
