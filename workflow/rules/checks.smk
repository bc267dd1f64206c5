from charmtag.steps.check_purity import CheckPurity


rule check_purity:
    """The purity that the data's fit finds in the inclusive MC, beside the true one."""
    input:
        unpack(inputs(CheckPurity)),
    output:
        **outputs(CheckPurity),
    log:
        "logs/{analysis}/check_purity.log",
    conda:
        environment
    threads: 1
    resources:
        **CheckPurity.NEEDS.resources(),
    params:
        **parameters(CheckPurity),
    shell:
        STEP
