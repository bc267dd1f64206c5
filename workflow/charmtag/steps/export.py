"""Write all results for use elsewhere: LaTeX, HEPData, CSV, and the fitted models."""

from charmtag.exports.csv_files import write_csv_files
from charmtag.exports.hepdata import write_submissions
from charmtag.exports.latex import write_latex
from charmtag.exports.note import note_skeleton
from charmtag.exports.results import Folder
from charmtag.formats.results import read_json, write_text
from charmtag.report.tables.table_layout import read_book
from charmtag.steps.job import Job


def run(job: Job) -> None:
    files = zip(job["folders"].items(), job.inputs["summaries"], job.inputs["sheets"], strict=True)
    folders = {
        path: Folder(path, read_json(summary), read_book(sheets), **about)
        for (path, about), summary, sheets in files
    }
    everything = list(folders.values())
    notices = [
        f"{name} FAILED, and is left out: {' '.join('; '.join(causes).split())}"
        for name, causes in job["failures"].items()
    ]
    write_latex(job.output("latex"), everything, notices)
    write_text(job.output("note"), note_skeleton(everything, notices))
    write_submissions(job.output("hepdata"), everything)
    write_csv_files(job.output("csv"), everything)
    job.output("models").mkdir()
    for folder in ("latex", "hepdata", "csv", "models") if notices else ():
        write_text(job.output(folder) / "FAILED.txt", "".join(f"{line}\n" for line in notices))
    for path, fit in zip(job["models"], job.inputs["fits"], strict=True):
        from charmtag.amplitude.fitting.stored import read_result  # numba is slow to import
        from charmtag.exports.models import write_checked_model

        model, data = read_result(fit).model, folders[path].summary["data"]
        write_checked_model(job.output("models") / path, model, data, job["seed"])
