"""Made-up recordings of a wrist sensor, in which the classes differ in known places."""

from pathlib import Path

import numpy as np

from mtsc_host import Dataset, MtscError
from mtsc_host.files import PathLike
from mtsc_recordings.table_writer import write_table

_CHANNELS = ("acc_x", "acc_y", "acc_z", "gyro")
_CLASSES = ("rest", "tap", "twist")
_LENGTH, _INTERVAL, _REPEATS = 100, 0.02, 4


def write_example(folder: PathLike) -> list[Path]:
    """Write `train.csv`, and `new.csv` from other subjects. No file is replaced."""
    paths = [Path(folder).expanduser() / name for name in ("train.csv", "new.csv")]
    if taken := [path for path in paths if path.exists()]:
        raise MtscError(f"{taken[0]} exists already; name another folder")
    generator = np.random.default_rng(0)
    for path, subjects in zip(paths, (range(1, 11), range(11, 14)), strict=True):
        write_table(_record(subjects, generator), path, _INTERVAL)
    return paths


def _record(subjects: range, generator: np.random.Generator) -> Dataset:
    """A tap shakes acc_z from sample 20 to 40, and a twist swings the gyro from 55 to 80."""
    time = np.arange(_LENGTH) * _INTERVAL
    cases, labels, groups, ids = [], [], [], []
    for subject in subjects:
        posture, vigour = generator.normal(0, 0.3, (len(_CHANNELS), 1)), generator.uniform(1, 2)
        for number, label in enumerate(_CLASSES * _REPEATS, 1):
            sway = 0.4 * np.sin(2 * np.pi * (time + generator.uniform(size=(len(_CHANNELS), 1))))
            case = posture + sway + generator.normal(0, 0.5, sway.shape)
            if label == "tap":
                case[2, 20:40] += vigour * np.sin(np.linspace(0, 6 * np.pi, 20))
            elif label == "twist":
                case[3, 55:80] += vigour * np.sin(np.linspace(0, 2 * np.pi, 25))
            cases.append(case.round(3))
            labels.append(label)
            groups.append(f"s{subject:02}")
            ids.append(f"s{subject:02}-{number:02}")
    X, y = np.array(cases), np.array(labels)
    return Dataset(X, y, _CLASSES, np.array(ids), np.array(groups), _CHANNELS)
