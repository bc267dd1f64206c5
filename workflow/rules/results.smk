from charmtag.steps.branching import MeasureBranching
from charmtag.steps.combine import Combine
from charmtag.steps.summary import Summarise


rule branching:
    """Efficiencies, and the branching fraction."""
    input:
        unpack(inputs(MeasureBranching)),
    output:
        **outputs(MeasureBranching),
    log:
        "logs/{analysis}/branching.log",
    conda:
        environment
    threads: 1
    resources:
        **MeasureBranching.NEEDS.resources(),
    params:
        **parameters(MeasureBranching),
    shell:
        STEP


rule summary:
    """All results of a signal with their systematic uncertainties, for programs and for people."""
    input:
        unpack(inputs(Summarise)),
    output:
        **outputs(Summarise),
    log:
        "logs/{analysis}/summary.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **Summarise.NEEDS.resources(),
    params:
        **parameters(Summarise),
    shell:
        STEP


rule combine:
    """The signals of one analysis side by side, with the ratios of their branching fractions."""
    input:
        unpack(inputs(Combine)),
    output:
        **outputs(Combine),
    log:
        "logs/{analysis}/combine.log",
    wildcard_constraints:
        analysis=any_of(project.combinations),
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **Combine.NEEDS.resources(),
    params:
        **parameters(Combine),
    shell:
        STEP


for analysis_name in project.analyses:

    rule:
        name:
            analysis_name
        input:
            deliverables(analysis_name),
