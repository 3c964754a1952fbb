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
    return [EvaluatorEntry("accuracy", "mtsc_host.metrics:accuracy", "Accuracy")]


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
    ]
