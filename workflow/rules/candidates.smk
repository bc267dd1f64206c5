from charmtag.formats.candidates import SIGNAL_MC
from charmtag.steps.decay_table import ReadDecayTable
from charmtag.steps.import_ntuples import ImportNtuples
from charmtag.steps.simulate import Simulate, SimulateSignal


rule decay_table:
    """The part of the EvtGen table that a dataset can reach."""
    input:
        unpack(inputs(ReadDecayTable)),
    output:
        **outputs(ReadDecayTable),
    log:
        "logs/datasets/{dataset}/decay_table.log",
    localrule: True
    conda:
        environment
    threads: 1
    resources:
        **ReadDecayTable.NEEDS.resources(),
    params:
        **parameters(ReadDecayTable),
    shell:
        STEP


for dataset_name in filter(pipeline.readers, project.datasets):

    rule:
        """The candidates in a chunk of toy data or inclusive MC, for all analyses that share it."""
        name:
            f"simulate_{dataset_name}"
        input:
            unpack(inputs(Simulate, dataset=dataset_name)),
        output:
            candidates=expand(
                Simulate.OUTPUTS["candidates"],
                analysis=[signal.folder for signal in pipeline.readers(dataset_name)],
                allow_missing=True,
            ),
        log:
            f"logs/datasets/{dataset_name}/simulate/{{sample}}_{{chunk}}.log",
        wildcard_constraints:
            sample="data|inclusive_mc",
        conda:
            environment
        threads: 1
        resources:
            **Simulate.NEEDS.resources(),
        params:
            **parameters(Simulate, dataset=dataset_name),
        shell:
            STEP


rule simulate_signal:
    """The same for events with the signal or one background forced against a tag."""
    input:
        unpack(inputs(SimulateSignal)),
    output:
        **outputs(SimulateSignal),
    log:
        "logs/{analysis}/simulate/{sample}_{chunk}.log",
    wildcard_constraints:
        sample=any_of([SIGNAL_MC, *backgrounds]),
        analysis=analyses_on(toy_data=True),
    conda:
        environment
    threads: 1
    resources:
        **SimulateSignal.NEEDS.resources(),
    params:
        **parameters(SimulateSignal),
    shell:
        STEP


rule import_ntuples:
    """The same tables, from a user's files."""
    input:
        unpack(inputs(ImportNtuples)),
    output:
        **outputs(ImportNtuples),
    log:
        "logs/{analysis}/import/{sample}_{chunk}.log",
    wildcard_constraints:
        analysis=analyses_on(toy_data=False),
    conda:
        environment
    threads: 1
    resources:
        **ImportNtuples.NEEDS.resources(),
    params:
        **parameters(ImportNtuples),
    shell:
        STEP
