"""What follows `tsml:`: one of tsml's own short names, or the name of a Java class."""

from typing import NamedTuple

from mtsc_host.errors import MtscError

PREFIX = "tsml:"
PER_CHANNEL = "_I"


class Known(NamedTuple):
    """A class that the bake off or its successors used."""

    path: str
    multivariate: bool
    #: How the class estimates its own accuracy, if it can.
    held_out_method: str | None = None

    @property
    def java_class(self) -> str:
        return f"tsml.classifiers.{self.path}"


KNOWN = {
    "DTW_D": Known("multivariate.NN_DTW_D", True),
    "DTW_I": Known("multivariate.NN_DTW_I", True),
    "DTW_A": Known("multivariate.NN_DTW_A", True),
    "ED_D": Known("multivariate.NN_ED_D", True),
    "ED_I": Known("multivariate.NN_ED_I", True),
    "WEASEL-MUSE": Known("multivariate.WEASEL_MUSE", True),
    "CIF": Known("interval_based.CIF", True, "OOB"),
    "DrCIF": Known("interval_based.DrCIF", True, "OOB"),
    "TSF": Known("interval_based.TSF", False, "cv_10"),
    "RISE": Known("interval_based.RISE", False, "cv_10"),
    "cBOSS": Known("dictionary_based.cBOSS", True, "LOO"),
    "TDE": Known("dictionary_based.TDE", True),
    "SAXVSM": Known("dictionary_based.SAXVSM", False),
    "STC": Known("shapelet_based.ShapeletTransformClassifier", True, "OOB"),
    "ROCKET": Known("kernel_based.ROCKETClassifier", True),
    "Arsenal": Known("kernel_based.Arsenal", True),
}
_BY_SPELLING = {
    spelling.lower(): name for name, known in KNOWN.items() for spelling in (name, known.java_class)
} | {"muse": "WEASEL-MUSE", "weasel_muse": "WEASEL-MUSE"}


def canonical(name: str) -> str:
    """One spelling for each known classifier. Any other name is left as it is."""
    return _BY_SPELLING.get(name.lower(), name)


def member_of(name: str) -> str | None:
    """For a per-channel ensemble such as `TSF_I`, the classifier that each channel gets."""
    if canonical(name) in KNOWN or not name.upper().endswith(PER_CHANNEL):
        return None
    if name.upper() in ("HIVE-COTE_I", "HC_I"):
        raise MtscError(
            f"tsml builds {name} only from results files. "
            "Compare with such files through `mtsc crosscheck --against`."
        )
    return canonical(name[: -len(PER_CHANNEL)])


def folder_key(name: str) -> str:
    """Equal for the names under which mtsc and Java would store one classifier's results."""
    return canonical(name.removeprefix(PREFIX)).lower()
