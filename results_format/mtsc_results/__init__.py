"""Results files that mtsc, Java tsml and tsml-eval all read. The format is in `../README.md`."""

from mtsc_results.errors import NewerFormatError, ResultsError
from mtsc_results.header import FORMAT_VERSION
from mtsc_results.reader import read_results
from mtsc_results.results import Results
from mtsc_results.tree import ResultsFile, find_results, folder_name, results_path
from mtsc_results.writer import write_results

__all__ = [
    "FORMAT_VERSION",
    "NewerFormatError",
    "Results",
    "ResultsError",
    "ResultsFile",
    "find_results",
    "folder_name",
    "read_results",
    "results_path",
    "write_results",
]
