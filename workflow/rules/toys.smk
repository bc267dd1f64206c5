from charmtag.steps.pulls import SumUpPulls
from charmtag.steps.toys import Toys
from charmtag.steps.yield_toys import YieldToys


rule toys:
    """A batch of toys, drawn and fitted."""
    input:
        unpack(inputs(Toys)),
    output:
        **outputs(Toys),
    log:
        "logs/{analysis}/toys/{study}_{batch}.log",
    conda:
        environment
    threads: 1
    resources:
        **Toys.NEEDS.resources(),
    params:
        **parameters(Toys),
    shell:
        STEP


rule pulls:
    """Means and widths of a study's pulls."""
    input:
        unpack(inputs(SumUpPulls)),
    output:
        **outputs(SumUpPulls),
    log:
        "logs/{analysis}/toys/{study}.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **SumUpPulls.NEEDS.resources(),
    params:
        **parameters(SumUpPulls),
    shell:
        STEP


rule yield_toys:
    """A batch of toys of a yield fit."""
    input:
        unpack(inputs(YieldToys)),
    output:
        **outputs(YieldToys),
    log:
        "logs/{analysis}/yield_toys/{study}_{batch}.log",
    conda:
        environment
    threads: 1
    resources:
        **YieldToys.NEEDS.resources(),
    params:
        **parameters(YieldToys),
    shell:
        STEP
