"""The folder that a report is written to."""

import io
import re
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes

from mtsc_report.style import styled

#: Lists what the last report wrote, so that the next can remove those files and no others.
_MANIFEST = ".report-files"
_OWN_FILE = re.compile(r"(figures|tables)/[a-z0-9-]+\.(pdf|svg|csv|tex)")
#: The page shows 9-point text at about the size of its own.
_PIXELS_PER_INCH = 110


@dataclass(frozen=True)
class Picture:
    """A figure for the page. `stem` is its files' path without the suffix."""

    description: str
    stem: str
    address: str
    width: int


class Folder:
    """Holds the files until `write`, so that a failure leaves an earlier report as it was."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._stems: set[str] = set()

    def add(self, kind: str, name: str, **contents: str | bytes) -> str:
        """Add a file per suffix, under a name that is safe and unused, and return the stem."""
        stem = wanted = f"{kind}/" + re.sub(r"[^a-z0-9]+", "-", name.lower())[:100].strip("-")
        copies = 1
        while stem in self._stems:
            copies += 1
            stem = f"{wanted}-{copies}"
        self._stems.add(stem)
        for suffix, data in contents.items():
            self._files[f"{stem}.{suffix}"] = data.encode() if isinstance(data, str) else data
        return stem

    @styled
    def add_figure(self, name: str, description: str, ax: Axes) -> Picture:
        figure = ax.get_figure(root=True)
        assert figure is not None
        # Laying out once, and not again for each format, halves the time.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        svg, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(svg, format="svg", dpi=300, metadata={"Date": None})
        figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
        stem = self.add("figures", name, svg=svg.getvalue(), pdf=pdf.getvalue())
        address = "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
        return Picture(description, stem, address, round(figure.get_figwidth() * _PIXELS_PER_INCH))

    def write(self, out: Path, page: str) -> Path:
        manifest = out / _MANIFEST
        earlier = manifest.read_text("ascii", "replace").split() if manifest.exists() else []
        for name, data in self._files.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(data)
        for name in set(filter(_OWN_FILE.fullmatch, earlier)) - self._files.keys():
            (out / name).unlink(missing_ok=True)
        manifest.write_text("\n".join(self._files), "ascii")
        (out / "report.html").write_text(page, "utf-8", "backslashreplace")
        return out / "report.html"
