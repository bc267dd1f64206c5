"""A new analysis folder, made from one of the shipped examples."""

import re
from functools import partial
from pathlib import Path
from string import Template

from charmtag.cli import example_files
from charmtag.cli.new_files import write_new
from charmtag.cli.ntuple_skeleton import skeleton
from charmtag.cli.output import NewAnalysis
from charmtag.config.analysis import Analysis
from charmtag.config.project import Project, reserved_names
from charmtag.config.schema import schemas
from charmtag.core.errors import InputError
from charmtag.formats.candidates import DATA, INCLUSIVE_MC
from charmtag.location import CONFIG, SHIPPED
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.settings.yaml_files import parse_yaml

_MORE_EXAMPLES = CONFIG.with_name("more.yaml")  # is laid over the default run
# These keys of an example hold numbers for the toy or from the paper. A user must replace them
# before analysing real ntuples.
_TO_REVIEW = {
    "corrections": "the data/MC ratios of the two toy detectors",
    "systematics": "the paper's quoted uncertainties, and assumed sizes of variations",
    "published": "the paper's results",
    "branching": "the toy's sub-decay fractions, and assumed inputs",
    "cuts": "optimised for the toy's signal and background",
    "toys": "few toys, and the paper's sample sizes",
    "yield_toys": "few toys",
}
_SCHEMA_OF_FILES = {
    "config/config.yaml": "config",
    "config/analyses/": "analysis",
    "config/datasets/": "dataset",
    "config/models/": "model",
    "config/ntuples/": "ntuples",
    "config/systematics/": "systematics",
    "resources/tags/": "tags",
}


def _text(path: Path) -> str:
    return path.read_text("utf-8")


def _from_template(template: str, **values: object) -> str:
    return Template(_text(SHIPPED / f"resources/templates/{template}.in")).substitute(values)


def _write(text: str, path: Path) -> None:
    path.write_text(text, "utf-8")
    if text.startswith("#!"):  # a profile's script
        path.chmod(path.stat().st_mode | 0o111)


def _with_schema(path: Path, text: str) -> str:
    for start, kind in _SCHEMA_OF_FILES.items():
        if path.as_posix().startswith(start):
            schema = f"{'../' * len(path.parent.parts)}schemas/{kind}.json"
            return f"# yaml-language-server: $schema={schema}\n{text}"
    return text


def _unreviewed(signals: list[Analysis]) -> str:
    return "\n".join(
        f"  - {key}  # {reason}"
        for key, reason in _TO_REVIEW.items()
        if any(
            getattr(analysis, "optimised_cuts" if key == "cuts" else key) for analysis in signals
        )
    )


def _ntuples_hint(name: str, signals: list[str]) -> str:
    if signals == [name]:
        return f"    # ntuples: {{from: ntuples/{name}.yaml}}"
    lines = (
        f"    #   {signal}: {{ntuples: {{from: ntuples/{signal}.yaml}}}}" for signal in signals
    )
    return "\n".join(["    # signals:", *lines])


def _simulated_events(project: Project, example: str) -> int:
    signals = Pipeline(project).signals_of(example)
    forced = [(signal, name) for signal in signals for name in signal.analysis.forced_samples]
    jobs = [job for signal, name in forced for job in signal.toy_jobs(name)]
    for reader in {signal.analysis.dataset: signal for signal in signals}.values():
        jobs += reader.toy_jobs(DATA) + reader.toy_jobs(INCLUSIVE_MC)
    return sum(block.events for job in jobs for block in job)


def _examples() -> dict[str, Path]:
    """Return the config file that lists each shipped analysis."""
    return {
        example: path
        for path in (SHIPPED / CONFIG, SHIPPED / _MORE_EXAMPLES)
        for example, entry in parse_yaml(path)["analyses"].items()
        if entry is not None
    }


def _files(project: Project, config: Path, example: str, name: str) -> dict[Path, str]:
    root = SHIPPED.resolve()
    sources = example_files.included(SHIPPED / CONFIG) | example_files.included(config)
    analysis_file = sources["analyses", example]
    signals = {
        folder.partition("/")[2] or name: analysis
        for folder, analysis in project.signals_of(example).items()
    }
    (dataset,) = {str(analysis.dataset) for analysis in signals.values()}
    copied = example_files.with_includes(analysis_file)
    copied |= example_files.with_includes(sources["datasets", dataset])
    texts = {path.relative_to(root): example_files.with_fewer_toys(_text(path)) for path in copied}
    renamed = analysis_file.with_name(f"{name}.yaml").relative_to(root)
    texts[renamed] = texts.pop(analysis_file.relative_to(root))
    texts[CONFIG] = _from_template(
        CONFIG.name,
        example=example,
        name=name,
        analysis_file=renamed.relative_to(CONFIG.parent),
        dataset=dataset,
        dataset_file=sources["datasets", dataset].relative_to(root / CONFIG.parent),
        toys=example_files.MOST_TOYS,
        switch=_ntuples_hint(name, [*signals]),
        unreviewed=_unreviewed([*signals.values()]),
    )
    for label, analysis in signals.items():
        samples = skeleton(analysis, "ntuples" if len(signals) == 1 else f"ntuples/{label}")
        texts[Path(f"config/ntuples/{label}.yaml")] = _from_template(
            "ntuples.yaml", signal=analysis.signal, samples=samples
        )
    texts = {path: _with_schema(path, text) for path, text in texts.items()}
    texts |= {Path(f"schemas/{kind}.json"): text for kind, text in schemas().items()}
    for path in (root / "config/README.md", *root.glob("profiles/*/*")):
        if path.is_file():
            texts[path.relative_to(root)] = _text(path)
    return {Path("Snakefile"): _from_template("Snakefile"), **dict(sorted(texts.items()))}


def new_analysis(folder: Path, example: str | None, name: str | None) -> NewAnalysis:
    """Write a new analysis into `folder`, and return a summary of what was written.

    `example` names the shipped analysis to copy; by default, that of the default run with the
    fewest simulated events. `name` is what the copy is called; by default, the example's name.
    """
    examples = _examples()
    if example is None:
        default_run = load_project(SHIPPED)
        example = min(default_run.analyses, key=partial(_simulated_events, default_run))
    if example not in examples:
        raise InputError(f"--example: '{example}' is unknown; choose from {', '.join(examples)}")
    name = example if name is None else name
    if not re.fullmatch(r"[A-Za-z][\w-]{0,99}", name, flags=re.ASCII):
        raise InputError(
            f"--name: '{name}' names files; use a letter, then letters, digits, - or _"
        )
    if name in reserved_names():
        raise InputError(f"--name: the workflow uses '{name}' itself; choose another")
    config = examples.pop(example)
    others = {other: None for other, listed_in in examples.items() if listed_in == config}
    project = load_project(SHIPPED, [config], changes={"analyses": others})
    texts = _files(project, config, example, name)
    write_new(folder, {path: partial(_write, text) for path, text in texts.items()})
    return {
        "folder": str(folder),
        "analysis": name,
        "example": example,
        "files": [*map(str, texts)],
    }
