"""Tables of the background by its true decay."""

from collections.abc import Iterator, Sequence

from charmtag.physics.notation import final_state_math, particle_math
from charmtag.physics.topology import decay_of_code
from charmtag.report.selection_records import Topologies
from charmtag.report.tables.rounding import fixed
from charmtag.report.tables.table_layout import TextTable


def true_decay(code: float) -> str:
    """Return the decay that a code stands for, as a label. Ntuples may hold codes of their own."""
    if code == 0:
        return "no charm hadron of this flavour"
    if (decay := decay_of_code(code)) is None:
        return f"code {code:g}"
    daughters = final_state_math(decay.daughters).replace(particle_math("nu_e"), r"\nu")
    return rf"${particle_math(decay.parent)} \to {daughters}$"


def topology_tables(topologies: Sequence[Topologies], is_toy: bool) -> Iterator[TextTable]:
    for found in (found for found in topologies if found.total > 0):
        counts = [(true_decay(code), count) for code, count in found.decays]
        rest = found.total - sum(count for _, count in counts)
        counts += [("all others", rest)] * (rest > 1e-9 * found.total) + [("total", found.total)]
        decimals = int(any(count % 1 for _, count in found.decays) and found.total < 1000)
        side = "tag" if found.column == "tag_decay" else "signal"
        yield TextTable(
            f"topologies_{found.fit}",
            "selection",
            f"Background of the fit “{found.fit}” by true decay, {'toy ' * is_toy}inclusive MC",
            [f"decay on the {side} side, or its conjugate", "candidates", "share (%)"],
            [[name, fixed(n, decimals), fixed(100 * n / found.total, 1)] for name, n in counts],
        )
