# Reconstruction goes first, so that raw events never pile up.
for dataset_name in filter(share.readers, project.datasets):

    rule:
        """Single and double tags of a chunk, for all analyses that share the dataset."""
        name:
            f"reconstruct_{dataset_name}"
        input:
            events=f"results/datasets/{dataset_name}/events/{{sample}}/{{chunk}}.root",
        output:
            candidates=[
                f"results/{own}/candidates/{{sample}}/{{chunk}}.root"
                for own in share.readers(dataset_name)
            ],
        log:
            f"logs/datasets/{dataset_name}/reconstruct/{{sample}}_{{chunk}}.log",
        wildcard_constraints:
            sample="data|inclusive_mc",
        priority: 1
        group:
            group_of("events")
        conda:
            environment
        threads: 1
        resources:
            **needs("reconstruct"),
        params:
            settings=settings(partial(share.reconstruct, dataset_name)),
            code=code("reconstruct"),
        shell:
            step("reconstruct", ["events"], ["candidates"])


rule reconstruct_signal:
    """The same for a chunk of signal MC."""
    input:
        events="results/{analysis}/events/signal_mc/{chunk}.root",
    output:
        candidates="results/{analysis}/candidates/signal_mc/{chunk}.root",
    log:
        "logs/{analysis}/reconstruct/signal_mc_{chunk}.log",
    wildcard_constraints:
        analysis=analyses_on(toy_data=True),
    priority: 1
    group:
        group_of("events")
    conda:
        environment
    threads: 1
    resources:
        **needs("reconstruct"),
    params:
        settings=settings(share.reconstruct_signal),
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
    conda:
        environment
    threads: 1
    resources:
        **needs("import_ntuples"),
    params:
        settings=settings(share.import_ntuples),
        code=code("import_ntuples"),
    shell:
        step("import_ntuples", ["ntuples"], ["candidates"])
