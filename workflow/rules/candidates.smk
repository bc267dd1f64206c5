rule decay_table:
    """The part of the EvtGen table that a dataset can reach."""
    input:
        own=own_decay_table,
    output:
        table="results/datasets/{dataset}/decay_table.json",
    log:
        "logs/datasets/{dataset}/decay_table.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **needs("decay_table"),
    params:
        settings=settings(share.decay_table_with_digest),
        code=code("decay_table"),
    shell:
        step("decay_table", ["own"], ["table"])


for dataset_name in filter(share.readers, project.datasets):

    rule:
        """The candidates in a chunk of toy data or inclusive MC, for all analyses that share it."""
        name:
            f"simulate_{dataset_name}"
        input:
            table=f"results/datasets/{dataset_name}/decay_table.json",
        output:
            candidates=[
                f"results/{own}/candidates/{{sample}}/{{chunk}}.root"
                for own in share.readers(dataset_name)
            ],
        log:
            f"logs/datasets/{dataset_name}/simulate/{{sample}}_{{chunk}}.log",
        wildcard_constraints:
            sample="data|inclusive_mc",
        conda:
            environment
        threads: 1
        resources:
            **needs("simulate"),
        params:
            settings=settings(partial(share.simulate, dataset_name)),
            code=code("simulate"),
        shell:
            step("simulate", ["table"], ["candidates"])


rule simulate_signal:
    """The same for events with the signal forced against a tag."""
    input:
        table=decay_table_of,
    output:
        candidates="results/{analysis}/candidates/signal_mc/{chunk}.root",
    log:
        "logs/{analysis}/simulate/signal_mc_{chunk}.log",
    wildcard_constraints:
        analysis=analyses_on(toy_data=True),
    conda:
        environment
    threads: 1
    resources:
        **needs("simulate"),
    params:
        settings=settings(share.simulate_signal),
        code=code("simulate"),
    shell:
        step("simulate", ["table"], ["candidates"])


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
        step=refusing(share.import_step),
        code=lambda w: code(share.import_step(**w)),
    shell:
        step("{params.step}", ["ntuples"], ["candidates"])
