from charmtag.formats.candidates import SAMPLES
from charmtag.pipeline.rules import STEP, RuleParts, outputs, prepare_steps, uses_conda
from charmtag.steps.combine import Combine
from charmtag.steps.report import Report
from charmtag.steps.sweights import WriteSWeights
from charmtag.yields.settings import Yields

project, rule_parts = pipeline.project, RuleParts(pipeline)
inputs, parameters = rule_parts.inputs, rule_parts.parameters
backgrounds = sorted({name for signal in project.signals.values() for name in signal.backgrounds})
prepare_steps(workflow)


def environment(wildcards):
    """Only where it is used, since Snakemake takes braces in the package's path for wildcards."""
    return "../envs/steps.yaml" if uses_conda(workflow) else None


def any_of(names):
    return "|".join(names) or "(?!)"


# An `analysis` is one signal's folder: the analysis's name, or NAME/SIGNAL where it has several.
wildcard_constraints:
    analysis=any_of(project.signals),
    dataset=any_of(project.datasets),
    sample=any_of([*SAMPLES, *backgrounds]),
    kind=any_of(Yields.model_fields),
    fit=any_of(sorted({name for analysis in project.signals.values() for name in analysis.fits})),
    study=r"[\w-]+",
    variation=r"[\w-]+",
    chunk=r"\d+",
    batch=r"\d+",


def group_of(group):
    """A group only where a profile lists it in `group-components`, or dry runs would show it too.

    Each signal has its own, so that none waits for another, or fails with it. The pattern
    "group_{analysis}" would put the slash of NAME/SIGNAL into the names of job files.
    """

    def name_for(wildcards):
        if group not in workflow.group_settings.group_components:
            return None
        name = ".".join([group, *Path(wildcards.analysis).parts])
        workflow.parent_groupids[name] = group
        return name

    return name_for


def analyses_on(toy_data):
    return any_of(name for name, analysis in project.signals.items() if analysis.is_toy == toy_data)


def figures(stage):
    """A stage's folder of plots, which `snakemake --report` shows too."""
    folder = outputs(stage)["plots"]
    return report(
        folder,
        patterns=["{name}.png"],
        caption=f"captions/{Path(folder).name}.rst",
        category="{analysis}",
        subcategory=Path(folder).name,
        labels={"figure": "{name}"},
    )


def deliverables(analysis):
    plots = (path for signal in pipeline.signals_of(analysis) for path in Report.plots(signal))
    sweights = (
        path for signal in pipeline.signals_of(analysis) for path in WriteSWeights.files(signal)
    )
    return [*Combine.files([analysis], "summary"), *plots, *sweights]
