from mtsc_host.hooks import ClassifierEntry, CommandEntry, JavaCounterpart, hookimpl

HIVE_COTE_COMPONENTS = ("stc", "tsf", "rise", "cboss")


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "hive-cote",
            "mtsc_ensemble:HiveCoteClassifier",
            "STC, TSF, RISE and cBOSS per channel, weighted by training accuracy",
            java=JavaCounterpart("tsml:HIVE-COTE_I"),
            components=HIVE_COTE_COMPONENTS,
        ),
        ClassifierEntry(
            "auto",
            "mtsc_ensemble:AutoClassifier",
            "Many representations, weighted by held-out error",
        ),
    ]


@hookimpl
def mtsc_commands() -> list[CommandEntry]:
    summary = "Weight classifiers by training accuracy, from their results files"
    return [CommandEntry("combine", "mtsc_ensemble.combine_command:command", summary)]
