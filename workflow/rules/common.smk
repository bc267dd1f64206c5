from charmtag.config.code_hash import code_hash as code
from charmtag.config.rules import settings, step
from charmtag.config.slices import Slices
from charmtag.formats.candidates import SAMPLES

share = Slices(project)
BUILDING = ("significances", "candidates")
FITTED = {
    "fit": "results/{analysis}/amplitude/fit.json",
    "samples": "results/{analysis}/amplitude/samples.npz",
}
SPECTRA = ("single_tags", "double_tags", "purity")
SELECTED = {sample: f"results/{{analysis}}/selected/{sample}.npz" for sample in SAMPLES}


def any_of(names):
    return "|".join(names) or "(?!)"


wildcard_constraints:
    analysis=any_of(project.analyses),
    dataset=any_of(project.datasets),
    sample=any_of(SAMPLES),
    kind=any_of(SPECTRA),
    study=r"[\w-]+",
    chunk=r"\d+",
    batch=r"\d+",


def analyses_on(toy_data):
    return any_of(name for name, own in project.analyses.items() if own.is_toy == toy_data)


def own_decay_table(wildcards):
    table = project.datasets[wildcards.dataset].decay_table
    return [table] if Path(table).is_file() else []


def decay_table_of(wildcards):
    return f"results/datasets/{project.analyses[wildcards.analysis].dataset}/decay_table.json"


def events_of(wildcards):
    owner = wildcards.analysis
    if wildcards.sample != "signal_mc":
        owner = f"datasets/{project.analyses[owner].dataset}"
    return f"results/{owner}/events/{wildcards.sample}/{wildcards.chunk}.root"


def ntuples_of(wildcards):
    return share.ntuple_jobs(wildcards.analysis, wildcards.sample)[int(wildcards.chunk)]


def candidates_of(wildcards):
    folder = f"results/{wildcards.analysis}/candidates/{wildcards.sample}"
    return [f"{folder}/{chunk}.root" for chunk in share.chunks(**wildcards)]


def truth_overlaps_of(wildcards):
    is_known = share.truth_model(wildcards.analysis) is not None
    return [f"results/{wildcards.analysis}/amplitude/overlaps_truth.npz"] if is_known else []


def bias_study_of(wildcards):
    correction = project.analyses[wildcards.analysis].amplitude.bias_correction
    return [f"results/{wildcards.analysis}/toys/{correction.study}.json"] if correction else []


def profiles_of(wildcards):
    own = project.analyses[wildcards.analysis].amplitude
    is_wanted = own.intervals or own.scans
    return [f"results/{wildcards.analysis}/amplitude/profiles.json"] if is_wanted else []


def batches_of(wildcards):
    count = len(project.analyses[wildcards.analysis].toys[wildcards.study].batches())
    return [f"results/{wildcards.analysis}/toys/{wildcards.study}/{n}.npz" for n in range(count)]


def studies_of(wildcards):
    studies = project.analyses[wildcards.analysis].toys
    return [f"results/{wildcards.analysis}/toys/{study}.json" for study in studies]


def deliverables(analysis):
    plots = [*SPECTRA, "amplitude"]
    return [
        f"results/{analysis}/{name}" for name in ("summary.json", *(f"plots/{p}" for p in plots))
    ]
