from mtsc_host.hooks import ClassifierEntry, EvaluatorEntry, LoaderEntry, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [ClassifierEntry("centroid", "mtsc_example.centroid:Centroid", "Nearest class mean")]


@hookimpl
def mtsc_loaders() -> list[LoaderEntry]:
    return [LoaderEntry("jsonl", "mtsc_example.jsonl:read", "JSON lines", suffixes=(".jsonl",))]


@hookimpl
def mtsc_evaluators() -> list[EvaluatorEntry]:
    return [EvaluatorEntry("brier", "mtsc_example.brier:score", "Brier", higher_is_better=False)]
