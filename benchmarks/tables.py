"""Time the loading of long tables beside a bare `pandas.read_csv`, each in a fresh process."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import peak_megabytes, print_header, print_row

#: Each form, with what pandas must be told to read its numbers.
FORMS: dict[str, dict[str, str]] = {
    "plain": {},
    "dates": {},
    "semicolons": {"sep": ";", "decimal": ","},
    "integers": {},
    "shuffled": {},
    "irregular": {},
}
_LENGTH, _CHANNELS, _TEMPLATES, _REPEATS = 500, 6, 40, 3


def write_table(path: Path, form: str, megabytes: int) -> None:
    generator = np.random.default_rng(0)
    templates = [_template(form, generator) for _ in range(_TEMPLATES)]
    count = megabytes * 10**6 // len(templates[0].replace("@", "r00000,s00"))
    recordings = (
        templates[n % _TEMPLATES].replace("@", f"r{n:05},s{n % 50:02}") for n in range(count)
    )
    header = f"recording,subject,time,{','.join(f'c{n}' for n in range(_CHANNELS))},label\n"
    marks = str.maketrans(",.", ";,") if form == "semicolons" else {}
    with path.open("w") as file:
        file.write(header.translate(marks))
        if form == "shuffled":
            rows = [row for recording in recordings for row in recording.splitlines(keepends=True)]
            random.Random(0).shuffle(rows)
            file.writelines(rows)
        else:
            file.writelines(text.translate(marks) if marks else text for text in recordings)


def _template(form: str, generator: np.random.Generator) -> str:
    """One recording, with @ for its id and subject."""
    ticks = 20 * np.arange(_LENGTH) + (form == "irregular") * generator.integers(8, size=_LENGTH)
    times = np.datetime64("2024-01-01", "ms") + ticks if form == "dates" else ticks / 1000
    values = generator.normal(size=(_LENGTH, _CHANNELS))
    cells = np.char.mod("%d", 1000 * values) if form == "integers" else np.char.mod("%.6f", values)
    label = generator.choice(["walk", "run", "sit"])
    return "".join(f"@,{t},{','.join(row)},{label}\n" for t, row in zip(times, cells, strict=True))


def read(reader: str, form: str, path: str, spare: str) -> None:
    """Both sides have imported their libraries before the clock starts."""
    import pandas as pd

    import mtsc_recordings.reading.loaders  # noqa: F401
    from mtsc_host import load
    from mtsc_host.registry import installed

    installed()
    # A virtual machine may hand idle memory back to its host, and whoever touches it next waits.
    subprocess.run([sys.executable, "-c", f"b'1' * {spare}"], check=True)
    start = time.perf_counter()
    _ = load(path) if reader == "mtsc" else pd.read_csv(path, **FORMS[form])
    print(json.dumps([time.perf_counter() - start, peak_megabytes()]))


def _in_child(reader: str, form: str, path: Path, is_cold: bool) -> list[float]:
    spare = 0 if is_cold else 3 * path.stat().st_size
    command = [sys.executable, __file__, "--read", reader, form, str(path), str(spare)]
    return list(json.loads(subprocess.check_output(command)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = [f"{form}:100" for form in FORMS] + ["plain:1000"]
    parser.add_argument("tables", nargs="*", default=tables, metavar="FORM:MEGABYTES")
    parser.add_argument("--cold", action="store_true", help="touch no memory beforehand")
    args = parser.parse_args()
    print_header(["Table", "MB", "mtsc, s", "pandas, s", "mtsc / pandas", "Peak MB: mtsc, pandas"])
    for form, megabytes in (table.split(":") for table in args.tables):
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, "table.csv"), form, int(megabytes))
            runs = [
                _in_child(side, form, path, args.cold) for side in ("mtsc", "pandas") * _REPEATS
            ]
        (ours, our_peak), (theirs, their_peak) = min(runs[::2]), min(runs[1::2])
        times = (f"{figure:.2f}" for figure in (ours, theirs, ours / theirs))
        print_row([form, megabytes, *times, f"{our_peak:.0f}, {their_peak:.0f}"])


if __name__ == "__main__":
    read(*sys.argv[2:]) if sys.argv[1:2] == ["--read"] else main()
