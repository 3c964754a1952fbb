"""The three lines above the predictions."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtsc_results.errors import NewerFormatError, ResultsError
from mtsc_results.results import SPLITS, Results
from mtsc_results.tree import FILE_NAME

FORMAT_VERSION = 1

_MARK = "mtsc-results"
_UNITS_PER_SECOND = {
    "NANOSECONDS": 1e9,
    "MICROSECONDS": 1e6,
    "MILLISECONDS": 1e3,
    "SECONDS": 1,
    "MINUTES": 1 / 60,
    "HOURS": 1 / 3600,
    "DAYS": 1 / 86400,
    "N/A": math.nan,
}
#: The fields of `Results` that line 1 holds as JSON, with their JSON types.
_RECORDED: dict[str, Any] = {
    "classifier": str,
    "dataset": str,
    "classes": list | None,
    "scheme": str | None,
    "fingerprint": str | None,
    "held_out_method": str | None,
    "notes": dict,
    "versions": dict,
}


@dataclass(frozen=True)
class Header:
    """The `fields` of `Results`, and what the prediction lines must agree with."""

    fields: dict[str, Any]
    accuracy: float
    n_classes: int | None
    n_cases: int | None


def format_header(results: Results) -> str:
    record = {key: getattr(results, key) for key in _RECORDED} | {"cases": len(results.true)}
    first = [
        _field(results.dataset),
        _field(results.classifier),
        results.split,
        results.resample,
        "NANOSECONDS",
        "PREDICTIONS",
        f"{_MARK} {FORMAT_VERSION} {_json(record)}",
    ]
    fit, held_out = results.fit_seconds, results.held_out_seconds
    third = [
        results.accuracy,
        _nanoseconds(fit),
        _nanoseconds(results.predict_seconds),
        -1,
        -1 if results.peak_memory_bytes is None else int(results.peak_memory_bytes),
        results.probabilities.shape[1],
        _field(results.held_out_method or ""),
        _nanoseconds(held_out),
        _nanoseconds(None if fit is None or held_out is None else fit + held_out),
    ]
    # Java takes line 2 for an old form of timing if its first field holds this word.
    second = _json(results.parameters).replace("BuildTime", r"Build\u0054ime")
    return "\n".join([",".join(map(str, first)), second, ",".join(map(str, third)), ""])


def parse_header(path: Path, first: str, second: str, third: str) -> Header:
    line = 1
    try:
        fields, units_per_second = _parse_first(path, first)
        line = 2
        ours = fields["source"] == "mtsc"
        fields["parameters"] = _parse_object(second) if ours else {"text": second}
        line = 3
        accuracy, n_classes, costs = _parse_third(third, units_per_second)
    except ResultsError:
        raise
    except (ValueError, OverflowError, RecursionError) as error:
        raise ResultsError(path, line, str(error)) from error
    n_cases = fields.pop("cases", None)
    return Header(costs | fields, accuracy, n_classes, n_cases)


def _parse_first(path: Path, line: str) -> tuple[dict[str, Any], float]:
    if (mark := re.search(rf",{_MARK} (\d+) ", line)) and int(mark[1]) > FORMAT_VERSION:
        raise NewerFormatError(path, 1, f"format version {mark[1]} needs a newer mtsc-host")
    dataset, classifier, split, resample, unit, text = _split(line, 6)
    if split.lower() not in SPLITS:
        raise ValueError("a results file starts with dataset,classifier,split, and uses commas")
    if not resample and (named := FILE_NAME.fullmatch(path.name)):
        resample = named["resample"]
    if not resample.isdecimal():
        raise ValueError(f"{resample!r} is not a resample number")
    unit = unit.upper() or "MILLISECONDS"
    if unit not in _UNITS_PER_SECOND:
        raise ValueError(f"{unit!r} is not a unit of time")

    fields: dict[str, Any] = {"split": split.lower(), "resample": int(resample)}
    if mark:
        fields |= _parse_record(line[mark.end() :])
    elif _MARK in text:
        raise ValueError("the format version is damaged")
    elif split.isupper():
        name = re.sub(r"\s\(\w+\)$", "", classifier)
        fields |= {"dataset": dataset, "classifier": name, "classes": _encoded_labels(text)}
        fields["source"] = fields["scheme"] = "tsml-eval"
    else:
        fields |= {"dataset": dataset, "classifier": classifier}
        fields["source"] = fields["scheme"] = "tsml"
    return fields, _UNITS_PER_SECOND[unit]


def _parse_record(text: str) -> dict[str, Any]:
    record, fields = _parse_object(text), {}
    for key, kind in (_RECORDED | {"cases": int}).items():
        if key not in record or not isinstance(record[key], kind):
            raise ValueError(f"the entry {key!r} is missing or damaged")
        fields[key] = record[key]
    if fields["classes"] is not None:
        fields["classes"] = tuple(map(str, fields["classes"]))
    return fields | {"source": "mtsc"}


def _parse_object(text: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text), dict):
            return value
    except json.JSONDecodeError:
        pass
    raise ValueError("the JSON object is damaged (saving from a spreadsheet does this)")


def _encoded_labels(text: str) -> tuple[str, ...] | None:
    """The keys of tsml-eval's printed dictionary, such as `{np.str_('up'): 0, ...}`."""
    items = re.split(r": \d+(?:, +|\})", text.partition("Encoder dictionary: {")[2])[:-1]
    return tuple(re.sub(r"^np\.\w+\((.*)\)$", r"\1", key).strip("'\"") for key in items) or None


def _parse_third(line: str, units_per_second: float) -> tuple[float, int | None, dict[str, Any]]:
    accuracy, fit, predict, _, memory, n_classes, method, held_out, _ = _split(line, 9)

    def amount(text: str, per: float = 1) -> float | None:
        value = float(text or -1) / per
        return value if 0 <= value < math.inf else None

    try:
        score, peak, count = float(accuracy), amount(memory), amount(n_classes)
        seconds = [amount(time, units_per_second) for time in (fit, predict, held_out)]
    except ValueError:
        raise ValueError(f"expected the accuracy and the times, found {line[:40]!r}") from None
    costs = {
        "fit_seconds": seconds[0],
        "predict_seconds": seconds[1],
        "peak_memory_bytes": None if peak is None else int(peak),
        "held_out_method": None if method in ("", "N/A") else method,
        "held_out_seconds": seconds[2],
    }
    return score, int(count) if count else None, costs


def _split(line: str, count: int) -> list[str]:
    """Old files stop early, so missing fields are empty. The last takes the rest of the line."""
    fields = [field.strip() for field in line.split(",", count - 1)]
    return fields + [""] * (count - len(fields))


def _field(text: str) -> str:
    """A stand-in for `text` that stays one field, and that no spreadsheet takes for a formula."""
    return re.sub(r'^[^A-Za-z0-9]|[^ -~]|[,;"]|mtsc(?=-results)', "_", text)


def _json(value: dict[str, Any]) -> str:
    # Every separator left is followed by a space, so no cell of a spreadsheet starts with "=".
    text = json.dumps(value, allow_nan=False)
    return re.sub(r",(?! )|;", lambda found: rf"\u{ord(found[0]):04x}", text)


def _nanoseconds(seconds: float | None) -> int:
    return -1 if seconds is None else round(seconds * 1e9)
