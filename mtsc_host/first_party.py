"""Where this project's own plugins live, so that a missing one can be named. None is imported."""

#: Distribution: its folder in the repository, and the names that it registers.
PLUGINS: dict[str, tuple[str, dict[str, str]]] = {
    "mtsc-dask": ("plugins/dask", {"executor": "dask"}),
    "mtsc-deep": ("plugins/deep", {"classifier": "resnet inceptiontime tapnet"}),
    "mtsc-dictionary": ("plugins/dictionary", {"classifier": "sax-vsm cboss muse mrseql"}),
    "mtsc-dtw": ("plugins/dtw", {"classifier": "dtw-d dtw-i dtw-a euclidean"}),
    "mtsc-ensemble": ("plugins/ensemble", {"classifier": "hive-cote auto", "command": "combine"}),
    "mtsc-interval": ("plugins/interval", {"classifier": "tsf rise cif drcif quant per-channel"}),
    "mtsc-recordings": (
        "plugins/recordings",
        {
            "loader": ".csv .parquet .pq .npy .npz / <dataframe> csv parquet folder numpy",
            "command": "example fit predict explain",
        },
    ),
    "mtsc-report": ("plugins/report", {"command": "report"}),
    "mtsc-rocket": (
        "plugins/rocket",
        {"classifier": "rocket minirocket multirocket hydra multirocket-hydra"},
    ),
    "mtsc-tsml": ("java", {"classifier": "tsml:", "command": "crosscheck"}),
    "mtsc-shapelet": ("plugins/shapelet", {"classifier": "grsf stc rdst"}),
}
#: Plugins that another depends on. Unless given their paths, pip would look for them on PyPI.
_NEEDS = {
    "mtsc-ensemble": [
        f"plugins/{name}" for name in ("dictionary", "dtw", "interval", "rocket", "shapelet")
    ]
}


def install_hint(kind: str, name: str) -> str | None:
    for distribution, (folder, names) in PLUGINS.items():
        if name in names.get(kind, "").split():
            paths = " ".join(f"./{path}" for path in (folder, *_NEEDS.get(distribution, ())))
            return f"It comes with {distribution}: in the mtsc repository, `pip install {paths}`."
    return None
