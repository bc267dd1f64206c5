from charmtag.steps.build_model import BuildModel, SelectByLasso, SelectModel


rule build_model:
    """Each amplitude's significance on removal, or each candidate's when added."""
    input:
        unpack(inputs(BuildModel)),
    output:
        **outputs(BuildModel),
    log:
        "logs/{analysis}/{task}.log",
    wildcard_constraints:
        task=any_of(BuildModel.TASKS),
    conda:
        environment
    threads: 1
    resources:
        **BuildModel.NEEDS.resources(),
    params:
        **parameters(BuildModel),
    shell:
        STEP


rule select_model:
    """Stepwise selection among the model's amplitudes and the candidates, on request."""
    input:
        unpack(inputs(SelectModel)),
    output:
        **outputs(SelectModel),
    log:
        "logs/{analysis}/stepwise.log",
    conda:
        environment
    threads: 1
    resources:
        **SelectModel.NEEDS.resources(),
    params:
        **parameters(SelectModel),
    shell:
        STEP


rule select_by_lasso:
    """A LASSO scan over the model's amplitudes and the candidates, on request."""
    input:
        unpack(inputs(SelectByLasso)),
    output:
        **outputs(SelectByLasso),
    log:
        "logs/{analysis}/lasso.log",
    conda:
        environment
    threads: 1
    resources:
        **SelectByLasso.NEEDS.resources(),
    params:
        **parameters(SelectByLasso),
    shell:
        STEP
