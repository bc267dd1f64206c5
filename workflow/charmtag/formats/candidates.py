"""The names in the candidate tables, which reconstruction and import both write."""

SINGLE_TAGS, DOUBLE_TAGS, GENERATED = "single_tags", "double_tags", "generated"
DATA, INCLUSIVE_MC, SIGNAL_MC = SAMPLES = ("data", "inclusive_mc", "signal_mc")
# An analysis may have further MC samples of single backgrounds, under names of its own.
BACKGROUND_MC = "background_mc"
BACKGROUND_PREFIX = f"{BACKGROUND_MC}_"

# An analysis without tags stores its signal candidates as single tags, with this one mode.
UNTAGGED = {"signal": 0}

# The decays as the config writes them and their conjugates, with their names in files and plots.
CHARGES = {1: "plus", -1: "minus"}

EVENT_KEY = ("file", "run", "event")
# Jobs that were merged into one file count as separate files, whose numbers differ by this much.
# So the second job in file 7 has the file number 1000000007.
FILES_PER_SAMPLE = 10**9
TAG_KEY = (*EVENT_KEY, "mode", "charge", "tag_candidate")
COMMON = (*EVENT_KEY, "energy", "mode", "charge", "weight")
GENERATED_COLUMNS = ("energy", "mode", "count")

# An energy in a table belongs to the configured one that lies this near, in GeV.
ENERGY_TOLERANCE = 0.0005


def sample_key(sample: str) -> str:
    """Return a sample's dotted key, within an analysis or within its `ntuples`."""
    return sample if sample in SAMPLES else f"{BACKGROUND_MC}.{sample}"


def input_name(sample: str) -> str:
    """Return a sample's name among a job's inputs, where a background MC must not hide another."""
    return sample if sample in SAMPLES else BACKGROUND_PREFIX + sample


def daughter_vectors(prefix: str, count: int) -> list[str]:
    """Return the names of a side's four-vectors, such as sig1, sig2, sig3."""
    return [f"{prefix}{position}" for position in range(1, count + 1)]
