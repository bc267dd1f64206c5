"""Printing a command's result, as tables or as JSON."""

import json
import math
import shlex
from collections.abc import Mapping
from typing import Any, Final, TypedDict

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from charmtag.core.arrays import Array
from charmtag.formats.results import FORMAT, plain
from charmtag.report.tables.rounding import fixed

_IN_PERCENT = ("fractions", "parts", "cp_asymmetries", "cp_magnitudes")
_MINIMA_SHOWN = 5


class VariationRow(TypedDict):
    """`in_total` says whether it enters the totals, and `stages` lists those that it repeats."""

    analysis: str
    variation: str
    source: str
    in_total: bool
    stages: list[str]
    target: str
    state: str


class CheckedSignal(TypedDict):
    """`data` is "toy" or "user", and `inputs` holds lines about the ntuples."""

    data: str
    variations: int
    variations_in_use: int
    inputs: list[str]


class CheckReport(TypedDict):
    config: list[str]
    analyses: dict[str, CheckedSignal]


class NewAnalysis(TypedDict):
    folder: str
    analysis: str
    example: str
    files: list[str]


def show_numbers(values: Array, as_json: bool) -> None:
    if as_json:
        show({"intensity": values}, as_json)
    else:
        print("\n".join(f"{value:.9e}" for value in values))


def show_lines(key: str, lines: list[str], as_json: bool) -> None:
    if as_json:
        show({key: lines}, as_json)
    else:
        print("\n".join(lines) or f"There are no {key}.")


def show_channels(summaries: Mapping[str, Mapping[str, Any]], as_json: bool) -> None:
    """Print the results of one fit. Those of several models each come under their name."""
    if as_json and len(summaries) > 1:
        show({"valid": True, "channels": summaries}, as_json)
        return
    for name, summary in summaries.items():
        show(({"channel": name} if len(summaries) > 1 else {}) | dict(summary), as_json)


def show(result: Mapping[str, Any], as_json: bool) -> None:
    """Print a result as JSON, or as text with a table for each nested mapping or list."""
    content = plain(result)
    if as_json:
        print(json.dumps({"format": FORMAT, **content}, indent=1))
        return
    console = Console(highlight=False, markup=False, emoji=False)
    for key, value in content.items():
        if isinstance(value, list):
            value = {str(rank): row for rank, row in enumerate(value[:_MINIMA_SHOWN], 1)}
        if not isinstance(value, dict):
            console.print(f"{key}: {_number(value)}", soft_wrap=True)
        elif value:
            console.print(_table(key, value))


def show_yields(summary: Mapping[str, Any], as_json: bool) -> None:
    """Print what `charmtag yields` found."""
    if as_json:
        show(summary, as_json)
        return
    goodness, lines = summary["goodness"], [f"events in the range: {summary['events']}"]
    table = Table("parameter", box=box.SIMPLE_HEAD, pad_edge=False)
    for column in ("value", "error", "MINOS", ""):
        table.add_column(column, justify="right")
    for name, row in summary["parameters"].items():
        numbers = _to_its_error(
            row["stat"], row["value"], row["stat"], row.get("lower"), row.get("upper")
        )
        minos = f"{numbers[2]} +{numbers[3]}" if "lower" in row else ""
        status = "" if row["status"] in ("floating", "derived") else row["status"]
        table.add_row(Text(name), *numbers[:2], minos, status.replace("_", " "))
    lines.append(f"chi2/ndof: {goodness['chi2']:.1f}/{goodness['ndof']}")
    if goodness["probability"] is not None:
        lines[-1] += f", p = {goodness['probability']:.2g}"
    if "significance" in summary:
        lines.append(f"local significance: {summary['significance']:.1f} sigma")
    if limit := summary.get("limit"):
        level = f"{100 * limit['confidence']:g}% CL, {limit['method']}"
        lines.append(f"signal.yield < {limit['value']:.5g} ({level})")
    console = Console(highlight=False, markup=False, emoji=False)
    console.print(table, "\n".join(lines))
    if toys := summary.get("toys"):
        console.print(f"{toys['toys']} toys, of which {toys['failed']} failed")
        console.print(_table("toy pulls", toys["pulls"]))


def show_variations(rows: list[VariationRow], as_json: bool) -> None:
    if as_json:
        show({"variations": rows}, as_json)
        return
    keys: Final = ("variation", "source", "state")
    for analysis in dict.fromkeys(row["analysis"] for row in rows):
        analysis_rows = [row for row in rows if row["analysis"] == analysis]
        widths = {key: max(len(row[key]) for row in analysis_rows) for key in keys}
        print(f"results/{analysis}/variations/<name>/result.json")
        for row in analysis_rows:
            steps = ", ".join(dict.fromkeys(stage.split()[0] for stage in row["stages"]))
            cells = "  ".join(f"{row[key]:{widths[key]}}" for key in keys)
            print(f"{'*' if row['in_total'] else ' '} {cells}  {steps}")
        print()
    print("* enters the totals of this configuration" if rows else "There are no variations.")


def show_check(report: CheckReport, as_json: bool) -> None:
    if as_json:
        show(report, as_json)
        return
    print(f"config: {', '.join(report['config'])}")
    for name, analysis in report["analyses"].items():
        data = "toy data" if analysis["data"] == "toy" else "your ntuples"
        in_use = f"{analysis['variations_in_use']} of {analysis['variations']}"
        print(f"{name}: {data}; variations in use: {in_use}")
        print("".join(f"  {line}\n" for line in analysis["inputs"]), end="")
    print("No errors. Run it with snakemake --cores 8 and the same options.")


def show_new_folder(made: NewAnalysis, as_json: bool) -> None:
    if as_json:
        show(made, as_json)
        return
    print(f"Wrote the analysis {made['analysis']}, from the example {made['example']}.")
    print(f"Run it on toy data:\n  cd {shlex.quote(made['folder'])}\n  snakemake --cores 8")
    print(f"Then read results/{made['analysis']}/tables.md, and make config/config.yaml your own.")


def _to_its_error(error: float | None, *numbers: float | None) -> list[str]:
    """Return the numbers with the decimals that give the `error` two digits."""
    if not error:
        return [
            f"{number:.6g}" if number else "" if column else "0"
            for column, number in enumerate(numbers)
        ]
    decimals = max(1 - math.floor(math.log10(error)), 0)
    return [fixed(number, decimals) for number in numbers]


def _table(kind: str, rows: dict[str, dict[str, Any]]) -> Table:
    scale = 100 if kind in _IN_PERCENT else 1
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column(f"{kind} (%)" if scale == 100 else kind, overflow="fold")
    for column in columns:
        table.add_column(column, justify="right")
    for name, row in rows.items():
        cells = [None if row.get(column) is None else row[column] * scale for column in columns]
        table.add_row(Text(name), *map(_number, cells))
    return table


def _number(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) >= 0.01 or value == 0 else f"{value:.3g}"
    return "" if value is None else str(value)
