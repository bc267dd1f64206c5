rule select:
    """Every selection of a sample, with its cut-flow."""
    input:
        candidates=candidates_of,
    output:
        selected="results/{analysis}/selected/{sample}.npz",
        cut_flow="results/{analysis}/selected/{sample}_cut_flow.json",
    log:
        "logs/{analysis}/select_{sample}.log",
    params:
        settings=settings(share.select),
        code=code("select"),
    shell:
        step("select", ["candidates"], ["selected", "cut_flow"])
