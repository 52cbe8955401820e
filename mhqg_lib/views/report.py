"""`report.html`: one file that needs no network and runs no script."""

import re
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mhqg_lib.files import write_text
from mhqg_lib.runs.inputs import REPORT
from mhqg_lib.runs.run import Run
from mhqg_lib.views import result_plots, tables
from mhqg_lib.views.cards import ranked_cases
from mhqg_lib.views.export import export_table
from mhqg_lib.views.published import beside_published


def _table(table: Any) -> Markup:
    """pandas escapes the cells. An interval stays on one line."""
    return Markup(re.sub(r"(?<=\d), (?=[-+]?\d)", ",&nbsp;", table.to_html(border=0, justify="left")))


def write_report(run: Run, results: dict[str, Any]) -> Path:
    pages = Environment(
        loader=PackageLoader("mhqg_lib.views", "."), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["table"] = _table
    pages.filters["png"] = lambda plot: "data:image/png;base64," + b64encode(plot.png(dpi=130)).decode()
    metric = tables.headline_metrics(results)[0]
    counts = {name: dataset["counts"] for name, dataset in results["datasets"].items()}
    counts |= {f"{e['dataset']}/{e['name']}": e["runs"][0]["counts"] for e in results["experiments"]}
    exported = {
        "scores": tables.scores_table(results, tables.all_metrics(results)),
        "differences": tables.differences_table(results),
        "by_hop_count": tables.by_hop_count(run, metric),
        "faults": tables.faults_table(run, run.experiments),
        "published": beside_published(results).round(1),
    } | ({"reader": tables.reader_table(results["reader"])} if "reader" in results else {})
    for name in {*exported, "reader"}:
        for stale in (run.folder / "tables").glob(f"{name}.*"):
            stale.unlink()
        if len(exported.get(name, ())):
            export_table(exported[name], run.folder / "tables", name)
    page = pages.get_template("report.html.jinja").render(
        run=run,
        results=results,
        tables=tables,
        plots=result_plots,
        metric=metric,
        counts=counts,
        exported=exported,
        cases=ranked_cases(run, run.experiments, metric, [0.9, 0.5, 0.1]),
    )
    write_text(run.folder / REPORT, page)
    return run.folder / REPORT
