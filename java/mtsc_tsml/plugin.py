from mtsc_host.hooks import ClassifierEntry, CommandEntry, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "tsml:",
            "mtsc_tsml:JavaClassifier",
            "Java classifiers, such as tsml:CIF or tsml:weka.classifiers.trees.J48",
        )
    ]


@hookimpl
def mtsc_commands() -> list[CommandEntry]:
    return [
        CommandEntry(
            "crosscheck",
            "mtsc_tsml.crosscheck.cli:command",
            "Compare classifiers with Java tsml on identical resamples",
        )
    ]
