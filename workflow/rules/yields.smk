from charmtag.steps.asymmetry import MeasureAsymmetry
from charmtag.steps.fit_by_charge import FitByCharge
from charmtag.steps.fit_shared_tags import FitSharedTags
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.named_fit import FitByName
from charmtag.steps.sweights import WriteSWeights


rule fit_yields:
    """The fits of the single tags, of the signal, or for the purities."""
    input:
        unpack(inputs(FitYields)),
    output:
        **outputs(FitYields),
    log:
        "logs/{analysis}/fit_{kind}.log",
    group:
        group_of("yields")
    conda:
        environment
    threads: 1
    resources:
        **FitYields.NEEDS.resources(),
    params:
        **parameters(FitYields),
    shell:
        STEP


rule fit_shared_tags:
    """The single-tag fits that several signals have in common. Each takes a copy of them."""
    input:
        unpack(inputs(FitSharedTags)),
    output:
        **outputs(FitSharedTags),
    log:
        "logs/{analysis}/shared_tags/{digest}/{fits}.log",
    wildcard_constraints:
        analysis=any_of(project.combinations),
        digest="[0-9a-f]+",
        fits=any_of([FitYields.SHARED, FitByCharge.SHARED]),
    conda:
        environment
    threads: 1
    resources:
        **FitSharedTags.NEEDS.resources(),
    params:
        **parameters(FitSharedTags),
    shell:
        STEP


rule fit_by_charge:
    """The fits of the single tags or of the signal, for each charge alone."""
    input:
        unpack(inputs(FitByCharge)),
    output:
        **outputs(FitByCharge),
    log:
        "logs/{analysis}/fit_{kind}_by_charge.log",
    conda:
        environment
    threads: 1
    resources:
        **FitByCharge.NEEDS.resources(),
    params:
        **parameters(FitByCharge),
    shell:
        STEP


rule measure_asymmetry:
    """The CP asymmetry of the branching fraction."""
    input:
        unpack(inputs(MeasureAsymmetry)),
    output:
        **outputs(MeasureAsymmetry),
    log:
        "logs/{analysis}/asymmetry.log",
    conda:
        environment
    threads: 1
    resources:
        **MeasureAsymmetry.NEEDS.resources(),
    params:
        **parameters(MeasureAsymmetry),
    shell:
        STEP


rule named_fit:
    """A fit that the config names, perhaps of several categories at once."""
    input:
        unpack(inputs(FitByName)),
    output:
        **outputs(FitByName),
    log:
        "logs/{analysis}/fit_{fit}.log",
    conda:
        environment
    threads: 1
    resources:
        **FitByName.NEEDS.resources(),
    params:
        **parameters(FitByName),
    shell:
        STEP


rule sweights:
    """The data with the sWeights of a named fit."""
    input:
        unpack(inputs(WriteSWeights)),
    output:
        **outputs(WriteSWeights),
    log:
        "logs/{analysis}/sweights_{fit}.log",
    conda:
        environment
    threads: 1
    resources:
        **WriteSWeights.NEEDS.resources(),
    params:
        **parameters(WriteSWeights),
    shell:
        STEP
