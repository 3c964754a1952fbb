"""One HTML file that needs no other, and runs no script."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from mtsc_host.files import PathLike, replacing
from mtsc_recordings.explaining import figures
from mtsc_recordings.explaining.findings import Findings

_WIDE, _HALF = 9.6, 4.7
_MOST_CLASSES = 40


def write_page(findings: Findings, path: PathLike) -> None:
    names = findings.channel_names or [f"channel {n}" for n in range(len(findings.map))]
    rows, view = figures.strongest(findings.map), findings.view
    relevance = zip(findings.recordings, view.relevance or [], strict=False) if view else ()
    with figures.styled():
        images = {
            "overall": figures.heat_map(findings, names, rows, _WIDE),
            "classes": {
                name: figures.heat_map(finding, names, rows, _HALF)
                for name, finding in list(findings.classes.items())[:_MOST_CLASSES]
            },
            "recordings": [figures.traces(r, r.map, names, _HALF) for r in findings.recordings],
            "view": view and figures.family_view(view, _WIDE),
            "relevance": [figures.traces(r, own, names, _HALF) for r, own in relevance],
        }
    loader = PackageLoader("mtsc_recordings.explaining", ".")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = pages.get_template("page.html").render(
        findings=findings, report=findings.model.report, names=names, rows=rows, images=images
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
