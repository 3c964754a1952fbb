"""Time and memory of reading a large `.ts` file, beside aeon and a bare `numpy.loadtxt`."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from harness import peak_megabytes, print_header, print_row

#: Channels, length, and how a value is written.
FILES = {
    "6 x 1000, 6 decimals": (6, 1000, "{:.6f}"),
    "6 x 1000, 17 digits": (6, 1000, "{!r}"),
    "6 x 1000, exponents": (6, 1000, "{:.7e}"),
    "2 x 8, 6 decimals": (2, 8, "{:.6f}"),
}
REPEATS = 2


def mtsc() -> Callable[[str], Any]:
    from mtsc_host import load

    return lambda path: load(path).X


def aeon() -> Callable[[str], Any]:
    from aeon.datasets import load_from_ts_file

    return lambda path: load_from_ts_file(path)[0]


def loadtxt() -> Callable[[str], Any]:
    """The values alone, with no labels and no checks."""

    def read(path: str) -> Any:
        with Path(path).open() as file:
            rows = (line.rpartition(":")[0].replace(":", ",") for line in file if line[0] != "@")
            return np.loadtxt(rows, delimiter=",")

    return read


def write_file(path: Path, megabytes: float, channels: int, length: int, style: str) -> None:
    """Repeats 2 MB of random cases, which is more than a branch predictor can learn."""
    X = np.random.default_rng(0).normal(size=(200_000 // (channels * length), channels, length))
    rows = "".join(
        ":".join(",".join(map(style.format, channel)) for channel in case) + f":{row % 2}\n"
        for row, case in enumerate(X.tolist())
    )
    path.write_text(
        "@problemName Large\n@timeStamps false\n@missing false\n@univariate false\n"
        f"@dimensions {channels}\n@equalLength true\n@seriesLength {length}\n"
        "@classLabel true 0 1\n@data\n" + rows * max(1, round(megabytes * 1e6 / len(rows)))
    )


def measure(name: str, small: str, large: str) -> None:
    read = globals()[name]()
    read(small)
    before, seconds = peak_megabytes(), []
    for _ in range(REPEATS):
        start = time.process_time()
        X = read(large)
        seconds.append(time.process_time() - start)
        if len(seconds) == 1:
            memory = (peak_megabytes() - before) * 2**20 / X.nbytes
            checksum = int(X.view(np.uint64).sum())
        del X
    print(json.dumps([min(seconds), memory, checksum]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter with aeon")
    parser.add_argument("--megabytes", type=float, default=100)
    args = parser.parse_args()
    readers = {"mtsc": sys.executable, "aeon": args.peer_python, "loadtxt": sys.executable}
    print_header(["Cases", "mtsc, s", "aeon, s", "loadtxt, s", "Ratio", "Memory: mtsc, aeon"])
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.ts"), Path(folder, "large.ts")
        small.write_text(
            "@problemName S\n@timeStamps false\n@univariate true\n@equalLength true\n"
            "@classLabel true 0\n@data\n1,2:0\n"
        )
        for title, layout in FILES.items():
            write_file(large, args.megabytes, *layout)
            commands = (
                [python, __file__, "--child", name, small, large]
                for name, python in readers.items()
            )
            replies = [json.loads(subprocess.check_output(command)) for command in commands]
            seconds, memory, checksums = zip(*replies, strict=True)
            if len(set(checksums)) > 1:
                sys.exit(f"the readers disagree on {title}")
            cells = [*(f"{value:.2f}" for value in seconds), f"{seconds[1] / seconds[0]:.1f}x"]
            print_row([title, *cells, f"{memory[0]:.2f}, {memory[1]:.2f}"])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        measure(*sys.argv[2:])
    else:
        main()
