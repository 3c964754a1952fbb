from mtsc_host.hooks import CommandEntry, LoaderEntry, hookimpl

_READING = "mtsc_recordings.reading"


@hookimpl
def mtsc_loaders() -> list[LoaderEntry]:
    return [
        LoaderEntry(
            "csv",
            f"{_READING}.loaders:read_csv",
            "A long table: a row per recording and time",
            suffixes=(".csv", ".tsv", ".txt"),
            recognises=f"{_READING}.dialect:is_long_table",
        ),
        LoaderEntry(
            "parquet",
            f"{_READING}.loaders:read_parquet",
            "A long table in Parquet",
            suffixes=(".parquet", ".pq"),
        ),
        LoaderEntry(
            "dataframe",
            f"{_READING}.loaders:read_frame",
            "A long table in memory",
            suffixes=("<dataframe>",),
        ),
        LoaderEntry(
            "folder",
            f"{_READING}.folder:read_folder",
            "A folder per class, and a CSV file per recording",
            suffixes=("/",),
        ),
        LoaderEntry(
            "numpy",
            f"{_READING}.numpy_files:read_numpy",
            "Arrays of (cases, channels, time)",
            suffixes=(".npy", ".npz"),
        ),
    ]


@hookimpl
def mtsc_commands() -> list[CommandEntry]:
    summaries = {
        "example": "Write example recordings, to try fit, predict and explain.",
        "fit": "Choose, test and save a model for your recordings.",
        "predict": "Classify recordings with a saved model.",
        "explain": "Show which channels and times a saved model relies on.",
    }
    return [
        CommandEntry(name, f"mtsc_recordings.cli.{name}:command", summary)
        for name, summary in summaries.items()
    ]
