"""Where results files live: `<root>/<classifier>/Predictions/<dataset>/testResample<k>.csv`."""

import hashlib
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

FILE_NAME = re.compile(r"(?P<split>train|test)(?P<style>Resample|Fold)(?P<resample>[0-9]+)\.csv")

# What Windows forbids: some characters, a final dot or space, and device names. A first dot would
# hide the folder, or make it the parent.
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f<>:"/\\|?*%\ud800-\udfff]|^[. ]|[. ]\Z'
    r"|^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|\Z)).",
    re.IGNORECASE,
)
_LONGEST_NAME_BYTES = 120


@dataclass(frozen=True, order=True)
class ResultsFile:
    """A file in a results tree, described by its path alone."""

    classifier: str
    dataset: str
    split: str
    resample: int
    path: Path


def folder_name(name: str) -> str:
    """`name`, with what Linux, macOS or Windows cannot take percent-encoded."""
    if not name:
        raise ValueError("a classifier or dataset needs a name")
    safe = _UNSAFE.sub(lambda found: _percent_encode(found[0]), name)
    encoded = safe.encode()
    if len(encoded) <= _LONGEST_NAME_BYTES:
        return safe
    ending = "~" + hashlib.sha256(encoded).hexdigest()[:12]
    return encoded[: _LONGEST_NAME_BYTES - len(ending)].decode(errors="ignore") + ending


def results_path(
    root: str | PathLike[str], classifier: str, dataset: str, split: str, resample: int
) -> Path:
    name = f"{split}Resample{resample}.csv"
    return Path(root, folder_name(classifier), "Predictions", folder_name(dataset), name)


def find_results(root: str | PathLike[str], split: str | None = None) -> list[ResultsFile]:
    """The files under a results folder, or under one classifier's folder, in order.

    As in tsml, `testResample<k>.csv` is taken in preference to `testFold<k>.csv`.
    """
    root = Path(root)
    if (root / "Predictions").is_dir():
        classifiers = {root.resolve().name: root}
    else:
        classifiers = {folder.name: folder for folder in root.iterdir()}
    found: dict[tuple[str, str, str, int], Path] = {}
    for name, classifier in classifiers.items():
        for folder in classifier.glob("Predictions/*/"):
            names = unquote(name), unquote(folder.name)
            for path in folder.iterdir():
                named = FILE_NAME.fullmatch(path.name)
                if named and split in (None, named["split"]):
                    key = (*names, named["split"], int(named["resample"]))
                    if named["style"] == "Resample" or key not in found:
                        found[key] = path
    return [ResultsFile(*key, found[key]) for key in sorted(found)]


def _percent_encode(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode(errors="surrogatepass"))
