"""Classifier names: other programs' spellings, lists of them, and finding what was meant."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress

from mtsc_host.classifiers import ClassifierSpec
from mtsc_host.errors import MtscError
from mtsc_host.wording import did_you_mean

#: What tsml, tsml-eval and the paper call a classifier, where case and punctuation are not all.
_SYNONYMS = {
    "1nndtwa": "dtwa",
    "1nndtwd": "dtwd",
    "1nndtwi": "dtwi",
    "edd": "euclidean",
    "hc1": "hivecote",
    "hc2": "hivecote2",
    "inceptiont": "inceptiontime",
    "rsf": "grsf",
    "weaselmuse": "muse",
}


def split_names(texts: str | Iterable[str], known: Collection[str]) -> list[str]:
    """Split at the commas outside brackets. Unlike ours, other programs' names follow no syntax."""
    names: list[str] = []
    for text in [texts] if isinstance(texts, str) else texts:
        parts: list[str] = []
        for piece in [text] if text in known else text.split(","):
            if parts and parts[-1].count("(") > parts[-1].count(")"):
                parts[-1] += f",{piece}"
            else:
                parts.append(piece)
        names += parts
    return [name for name in names if name.strip()]


def same_classifier(first: str, second: str) -> bool:
    return _key(first) == _key(second)


def find_all(text: str, known: Collection[str]) -> list[str]:
    """The names that `text` means: itself if it is known, or else its other spellings."""
    if text in known:
        return [text]
    if found := [name for name in known if same_classifier(name, text)]:
        return found
    advice = did_you_mean(text, known) or f"There are {', '.join(known)}."
    raise MtscError(f"there are no results for {text.strip()!r}. {advice}")


def find_one(text: str, known: Collection[str]) -> str:
    first, *others = find_all(text, known)
    if others:
        raise MtscError(f"{text!r} could be {' or '.join([first, *others])}; give one exactly")
    return first


def _key(name: str) -> str:
    with suppress(MtscError):
        name = str(ClassifierSpec.parse(name))
    stem, _, parameters = name.casefold().partition("(")
    stem = re.sub(r"[-_\s]", "", stem)
    return f"{_SYNONYMS.get(stem, stem)}({parameters}"
