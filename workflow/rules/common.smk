import sys
from functools import partial

from snakemake.settings.types import DeploymentMethod

from charmtag.pipeline.code_hash import code_hash as code
from charmtag.config.figures import has_tag_background, plot_folders
from charmtag.pipeline.resources import needs
from charmtag.pipeline.rules import refusing, run_steps_with, settings
from charmtag.pipeline.rules import step_command as step
from charmtag.pipeline.slices import Slices
from charmtag.pipeline.stages import candidate_files, nominal_stages, result_files
from charmtag.formats.candidates import SAMPLES
from charmtag.yields.settings import Yields

share = Slices(project)
uses_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
run_steps_with("python" if uses_conda else sys.executable)
FOLDERS = project.folders(project.analyses)
BUILDING = ("significances", "candidates")
FITTED = {
    "fit": "results/{analysis}/amplitude/fit.json",
    "samples": "results/{analysis}/amplitude/samples.npz",
}


def environment(wildcards):
    """Only where it is used, since Snakemake takes braces in the package's path for wildcards."""
    return "../envs/steps.yaml" if uses_conda else None


def any_of(names):
    return "|".join(names) or "(?!)"


# An `analysis` is one signal's folder: the analysis's name, or NAME/SIGNAL where it has several.
wildcard_constraints:
    analysis=any_of(project.signals),
    dataset=any_of(project.datasets),
    sample=any_of(SAMPLES),
    kind=any_of(Yields.model_fields),
    study=r"[\w-]+",
    variation=r"[\w-]+",
    chunk=r"\d+",
    batch=r"\d+",


def group_of(group, in_each_signal=False):
    """A group only where a profile lists it in `group-components`, or dry runs would show it too.

    With one in each signal, no signal waits for another, or fails with it. The pattern
    "group_{analysis}" would put the slash of NAME/SIGNAL into the names of job files.
    """

    def name_for(wildcards):
        if group not in workflow.group_settings.group_components:
            return None
        name = ".".join([group, *(Path(wildcards.analysis).parts if in_each_signal else ())])
        workflow.parent_groupids[name] = group
        return name

    return name_for


def analyses_on(toy_data):
    return any_of(name for name, own in project.signals.items() if own.is_toy == toy_data)


def below(analysis, names):
    return [f"results/{analysis}/{name}" for name in names]


def inputs_of(name):
    """The inputs of a stage that variations can repeat: see charmtag.pipeline.stages."""

    def inputs(analysis, **wildcards):
        stages = nominal_stages(share, analysis)
        own = next(each for each in stages if (each.step, each.wildcards) == (name, wildcards))
        return {key: below(analysis, paths) for key, paths in own.inputs.items()}

    return refusing(inputs)


def if_it_has(feature, *names):
    """Files that exist only where `feature` is true of the analysis."""
    return lambda w: below(w.analysis, names if feature(project.signals[w.analysis]) else [])


def with_amplitude_fit(*names):
    return if_it_has(lambda own: own.amplitude, *names)


def results_of(kind):
    return lambda w: below(w.analysis, result_files(project.signals[w.analysis])[kind])


def for_each_sample(pattern):
    return lambda w: below(w.analysis, map(pattern.format, project.signals[w.analysis].samples))


def candidates_of(sample):
    return lambda w: below(w.analysis, candidate_files(share, w.analysis, sample))


def by_content(paths):
    """A user's files, whose dates say nothing. A step's settings hold their SHA-256."""
    return [ancient(str(path)) for path in paths]


def own_decay_table(wildcards):
    return by_content(share.own_decay_table(wildcards.dataset))


def decay_table_of(wildcards):
    return f"results/datasets/{project.signals[wildcards.analysis].dataset}/decay_table.json"


def ntuples_of(wildcards):
    return by_content(share.ntuple_jobs(wildcards.analysis, wildcards.sample)[int(wildcards.chunk)])


def bias_study_of(wildcards):
    correction = project.signals[wildcards.analysis].amplitude.bias_correction
    return [f"results/{wildcards.analysis}/toys/{correction.study}.json"] if correction else []


profiles_of = if_it_has(
    lambda own: own.blind is False
    and own.amplitude
    and (own.amplitude.intervals or own.amplitude.scans),
    "amplitude/profiles.json",
)
optimised_cuts_of = if_it_has(lambda own: own.optimised_cuts, "selected/optimised_cuts.json")


def overlap_batches_of(wildcards):
    count = len(project.signals[wildcards.analysis].amplitude.overlap_batches())
    return [f"results/{wildcards.analysis}/amplitude/overlaps/{n}.npz" for n in range(count)]


def batches_of(wildcards):
    count = len(project.signals[wildcards.analysis].toys[wildcards.study].batches())
    return [f"results/{wildcards.analysis}/toys/{wildcards.study}/{n}.npz" for n in range(count)]


def toy_batches_of(wildcards):
    return [
        f"results/{wildcards.analysis}/toys/{name}/{batch}.npz"
        for name, study in project.signals[wildcards.analysis].toys.items()
        for batch in range(len(study.batches()))
    ]


def yield_fits(analysis):
    return below(analysis, map("yields/{}.json".format, project.signals[analysis].yields.spectra))


def studies_of(wildcards):
    studies = project.signals[wildcards.analysis].toys
    return [f"results/{wildcards.analysis}/toys/{study}.json" for study in studies]


def studied_fit_of(wildcards):
    fit = project.signals[wildcards.analysis].yield_toys[wildcards.study].fit
    return f"results/{wildcards.analysis}/yields/{fit}.json"


def yield_batches_of(wildcards):
    return [
        f"results/{wildcards.analysis}/yield_toys/{name}/{batch}.npz"
        for name, study in project.signals[wildcards.analysis].yield_toys.items()
        for batch in range(len(study.batches()))
    ]


def variations_of(wildcards):
    names = variations.in_use(wildcards.analysis)
    return below(wildcards.analysis, [f"variations/{name}/result.json" for name in names])


def plan_of(wildcards):
    return variations.plan(wildcards.analysis, wildcards.variation)


def for_its_candidates(name):
    """A function of the wildcards, in the configuration that makes a variation's candidates."""
    return lambda variation, **own: getattr(
        variations.plan(own["analysis"], variation).candidates, name
    )(**own)


def varied_ntuples_of(wildcards):
    jobs = plan_of(wildcards).candidates.ntuple_jobs(wildcards.analysis, wildcards.sample)
    return by_content(jobs[int(wildcards.chunk)])


def signals_results(analysis, variation):
    folders = variations.signals_with(analysis, variation)
    return [f"results/{folder}/variations/{variation}/result.json" for folder in folders]


def of_each_signal(name):
    return lambda wildcards: [
        f"results/{own}/{name}" for own in project.signals_of(wildcards.analysis)
    ]


def figures(folder):
    """A folder of plots, which `snakemake --report` shows too."""
    return report(
        directory(f"results/{{analysis}}/plots/{folder}"),
        patterns=["{name}.png"],
        caption=f"captions/{folder}.rst",
        category="{analysis}",
        subcategory=folder,
        labels={"figure": "{name}"},
    )


def plots_of(signals):
    return [
        f"results/{folder}/plots/{name}"
        for folder, own in signals.items()
        for name in plot_folders(own)
    ]


def deliverables(analysis):
    return [f"results/{analysis}/summary.json", *plots_of(project.signals_of(analysis))]
