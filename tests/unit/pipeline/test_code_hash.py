"""Which edits of the code rerun a step."""

import re
import shutil

import pytest

from charmtag.pipeline.code_hash import PACKAGE, code_hash, modules_of


@pytest.mark.slow
def test_code_hashes_follow_code_and_imports_but_not_comments(tmp_path):
    def hashes(name, edit):
        package = shutil.copytree(PACKAGE, tmp_path / name / "charmtag")
        path = package / "amplitude/lineshapes/barriers.py"
        path.write_text(edit(path.read_text()))
        return {
            step: code_hash(step, package)
            for step in ("fit_amplitudes", "fit_yields", "select", "simulate")
        }

    before = hashes("before", str)
    commented = hashes(
        "commented", lambda text: text.replace('"""Breakup', '"""The breakup') + "# note\n"
    )
    edited = hashes("edited", lambda text: text.replace("* 4**k", "* 3**k"))

    assert commented == before
    assert [step for step in before if edited[step] != before[step]] == [
        "fit_amplitudes",
        "simulate",
    ]


@pytest.mark.slow
def test_only_steps_with_amplitudes_depend_on_lineshapes():
    def has_lineshapes(step):
        return any("lineshapes" in path.parts for path in modules_of(step))

    for step in ("import_ntuples", "select", "diagnose", "optimise", "fit_yields", "yield_toys"):
        assert not has_lineshapes(step), step
    assert has_lineshapes("import_modelled_ntuples")


def test_a_code_hash_follows_relative_imports_and_packages(tmp_path):
    files = {
        "steps/one.py": "from ..tools import first\nfirst",
        "tools/__init__.py": "",
        "tools/first.py": "from . import second",
        "tools/second.py": "",
        "tools/unused.py": "",
    }
    for name, text in files.items():
        (tmp_path / "mine" / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / "mine" / name).write_text(text)

    assert modules_of("one", tmp_path / "mine") == [tmp_path / "mine" / file for file in files][:-1]


@pytest.mark.slow
def test_no_step_loads_a_module_by_its_name():
    """A variation does, through `execution`, and its rule hashes each step that it calls."""
    used = {path for step in (PACKAGE / "steps").glob("*.py") for path in modules_of(step.stem)}
    by_name = re.compile(r"import_module|__import__|pkgutil|entry_points")

    assert len(used) > 200
    assert [path.name for path in used if by_name.search(path.read_text())] == ["execution.py"]


def test_a_stage_and_its_imports_count_only_where_the_step_uses_them(tmp_path):
    def hashed(needs, run):
        package = tmp_path / f"{needs}_{len(run)}" / "mine"
        (package / "steps").mkdir(parents=True)
        (package / "config.py").write_text(f"NEEDS = {needs}")
        stage = f"class One:\n    OUTPUTS = {{}}\n    MEMORY = NEEDS + {needs}\n"
        (package / "steps/one.py").write_text(f"from mine.config import NEEDS\n{stage}{run}")
        return code_hash("one", package)

    assert hashed(1, "def run(): pass") == hashed(2, "def run(): pass")
    assert hashed(1, "def run(): return NEEDS") != hashed(2, "def run(): return NEEDS")
    assert hashed(1, "def run(): One.MEMORY") != hashed(2, "def run(): One.MEMORY")
