"""Checks of an analysis's ntuples: their file names, their layouts and their content."""

import re

from charmtag.config.analysis import Analysis, ntuples_key
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.formats.candidates import SINGLE_TAGS, sample_key
from charmtag.importing.samples import check_copies

# Snakemake would take {...} in a path for a wildcard, and <...> for a path variable. A step would
# take a leading - for an option.
_NO_PLAIN_PATH = re.compile(r"\{.*\}|<[a-z][a-z0-9_]*>|^-")


def check_ntuple_settings(analysis: Analysis) -> None:
    """Raise SettingError if the files' names or their layouts do not suit the analysis."""
    count = len(analysis.decay.daughters)
    signal_table = analysis.signal_table
    for name in analysis.samples:
        sample, key = analysis.ntuples_of(name), ntuples_key(name)
        for path in checked_at(key, sample.paths):
            if match := _NO_PLAIN_PATH.search(str(path)):
                message = f"the workflow cannot take the '{match[0]}' in {path}; rename or link it"
                raise SettingError((*key, "files"), message)
        for table, position, source in sample.sources():
            mapped = source.daughter_count + bool(source.recoil)
            if mapped and (table != signal_table or mapped != count):
                message = (
                    f"these are the signal's {count} daughters, in {signal_table}; list just those"
                )
                raise SettingError((*key, table, position, "daughters"), message)
        if getattr(sample, "generated_per", None) == "event" and not analysis.tags:
            message = "without tags, count every true signal decay of both mesons; then write decay"
            raise SettingError((*key, "generated_per"), message)
        for counts in getattr(sample, "generated_counts", {}).values():
            for mode in counts:
                known = analysis.tag_modes if signal_table != SINGLE_TAGS else analysis.mode_ids
                require_known((*key, "generated_counts"), "tag mode", mode, known)


def check_ntuple_files(analysis: Analysis, place: str) -> None:
    """Open an analysis's ntuples, and check them against their layouts.

    `place` is the analysis's dotted key in the config, for messages.
    """
    if analysis.ntuples is not None:
        from charmtag.importing.reader import check_files  # uproot is slow to import

        for name, sample in analysis.ntuples.samples.items():
            check_files(sample, f"{place}.ntuples.{sample_key(name)}")
        check_copies(analysis.ntuples, f"{place}.ntuples")
