rule reconstruct:
    """Single and double tags of a chunk. It goes first, so that raw events never pile up."""
    input:
        events=events_of,
    output:
        candidates="results/{analysis}/candidates/{sample}/{chunk}.root",
    log:
        "logs/{analysis}/reconstruct/{sample}_{chunk}.log",
    wildcard_constraints:
        analysis=analyses_on(toy_data=True),
    priority: 1
    params:
        settings=settings(share.reconstruct),
        code=code("reconstruct"),
    shell:
        step("reconstruct", ["events"], ["candidates"])


rule import_ntuples:
    """The same tables, from a user's files."""
    input:
        ntuples=ntuples_of,
    output:
        candidates="results/{analysis}/candidates/{sample}/{chunk}.root",
    log:
        "logs/{analysis}/import/{sample}_{chunk}.log",
    wildcard_constraints:
        analysis=analyses_on(toy_data=False),
    params:
        settings=settings(share.import_ntuples),
        code=code("import_ntuples"),
    shell:
        step("import_ntuples", ["ntuples"], ["candidates"])
