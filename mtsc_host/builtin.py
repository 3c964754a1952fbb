"""The host's own entries, offered through the same hooks as any plugin's."""

from mtsc_host.hooks import CommandEntry, EvaluatorEntry, ExecutorEntry, LoaderEntry, hookimpl


@hookimpl
def mtsc_loaders() -> list[LoaderEntry]:
    return [
        LoaderEntry("ts", "mtsc_host.data.ts:read_ts", "The archive's format", suffixes=(".ts",)),
        LoaderEntry(
            "arff", "mtsc_host.data.arff:read_arff", "Flat or relational", suffixes=(".arff",)
        ),
        LoaderEntry(
            "ucr",
            "mtsc_host.data.ucr:read_ucr",
            "A label, then the values, on each line",
            suffixes=(".tsv", ".txt", ""),
        ),
    ]


@hookimpl
def mtsc_evaluators() -> list[EvaluatorEntry]:
    def entry(name: str, title: str, higher_is_better: bool = True) -> EvaluatorEntry:
        target = f"mtsc_host.metrics:{name.replace('-', '_')}"
        return EvaluatorEntry(name, target, title, higher_is_better=higher_is_better)

    return [
        entry("accuracy", "Accuracy"),
        entry("balanced-accuracy", "Balanced accuracy"),
        entry("auroc", "AUROC"),
        entry("f1", "F1"),
        entry("nll", "Negative log likelihood", higher_is_better=False),
        entry("mcc", "MCC"),
        entry("precision", "Precision"),
        entry("recall", "Recall"),
        entry("specificity", "Specificity"),
        entry("fit-time", "Fit time (s)", higher_is_better=False),
        entry("predict-time", "Predict time (s)", higher_is_better=False),
        entry("peak-memory", "Peak memory (MiB)", higher_is_better=False),
    ]


@hookimpl
def mtsc_executors() -> list[ExecutorEntry]:
    return [
        ExecutorEntry("local", "mtsc_host.run.local:LocalExecutor", "Processes on this machine")
    ]


@hookimpl
def mtsc_commands() -> list[CommandEntry]:
    return [
        CommandEntry("list", "mtsc_host.cli.list:command", "Show what is installed."),
        CommandEntry("demo", "mtsc_host.cli.demo:command", "Run a small bake off on made-up data."),
        CommandEntry(
            "inspect", "mtsc_host.cli.inspect:command", "Describe a data file or problem."
        ),
        CommandEntry("run", "mtsc_host.cli.run:command", "Run classifiers x problems x resamples."),
        CommandEntry("compare", "mtsc_host.cli.compare:command", "Rank classifiers by results."),
    ]
