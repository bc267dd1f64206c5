from charmtag.steps.export import Export


rule export:
    """All results as LaTeX, for HEPData and as CSV, and the fitted models with check values."""
    input:
        unpack(inputs(Export)),
    output:
        **outputs(Export),
    log:
        "logs/export.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **Export.NEEDS.resources(),
    params:
        **parameters(Export),
    shell:
        STEP
