from mtsc_host.hooks import ExecutorEntry, hookimpl


@hookimpl
def mtsc_executors() -> list[ExecutorEntry]:
    return [ExecutorEntry("dask", "mtsc_dask:DaskExecutor", "A Dask cluster, with --scheduler")]
