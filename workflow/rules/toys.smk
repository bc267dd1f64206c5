rule toys:
    """A batch of toys, drawn and fitted."""
    input:
        **FITTED,
    output:
        batch="results/{analysis}/toys/{study}/{batch}.npz",
    log:
        "logs/{analysis}/toys/{study}_{batch}.log",
    params:
        settings=settings(share.toys),
        code=code("toys"),
    shell:
        step("toys", [*FITTED], ["batch"])


rule pulls:
    """Means and widths of a study's pulls, and their plot."""
    input:
        batches=batches_of,
    output:
        pulls="results/{analysis}/toys/{study}.json",
        plot="results/{analysis}/plots/pulls_{study}.png",
    log:
        "logs/{analysis}/toys/{study}.log",
    params:
        settings=settings(share.pulls),
        code=code("pulls"),
    shell:
        step("pulls", ["batches"], ["pulls", "plot"])
