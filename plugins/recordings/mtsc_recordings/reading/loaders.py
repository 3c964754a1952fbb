"""The loaders for one long table. Their keywords are the fields of `Options`."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mtsc_host import InputError
from mtsc_recordings.reading.assembly import assemble
from mtsc_recordings.reading.cells import Coded
from mtsc_recordings.reading.recordings import Options, Recordings
from mtsc_recordings.reading.rows import Rows
from mtsc_recordings.reading.sources import ArrowSource, Source
from mtsc_recordings.reading.text_source import TextSource

#: A few bytes of Parquet can declare any number of rows.
MOST_PARQUET_CELLS = 1 << 31
_CELLS_PER_BYTE = 1000
_SMALL_TABLE = 1 << 24
_PANDAS_INDEX = "__index_level_0__"


def read_csv(path: Path, **keywords: Any) -> Recordings:
    options = Options.of(keywords)
    source = TextSource(path, options.encoding)
    if not source.has_header and not (options.id or options.window or options.trained):
        raise InputError(
            path,
            1,
            "no row names the columns. Add a header, or name them by position, as in --id column1. "
            "If each row is a label and then a whole series, give --format ucr",
        )
    return read_table(source, options)


def read_parquet(path: Path, **keywords: Any) -> Recordings:
    from pyarrow import parquet

    options = Options.of(keywords)
    try:
        with parquet.ParquetFile(path, page_checksum_verification=True) as file:
            cells = file.metadata.num_rows * file.metadata.num_columns
            most = min(MOST_PARQUET_CELLS, _SMALL_TABLE + _CELLS_PER_BYTE * path.stat().st_size)
            if cells > most:
                cause = f"it declares {cells:,} cells, past the limit of {most:,} for its size"
                raise InputError(path, None, cause)
            table = file.read()
        table.validate(full=True)
        if _PANDAS_INDEX in table.column_names and pa.types.is_integer(table[_PANDAS_INDEX].type):
            table = table.drop_columns(_PANDAS_INDEX)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(path, None, f"this is not a whole Parquet file: {error}") from None
    return read_table(ArrowSource(path, table), options)


def read_frame(frame: Any, **keywords: Any) -> Recordings:
    """A pandas DataFrame, or any other that Arrow can take."""
    table = _from_pandas(frame) if hasattr(frame, "reset_index") else pa.table(frame)
    return read_table(ArrowSource("DataFrame", table), Options.of(keywords))


def read_table(source: Source, options: Options) -> Recordings:
    """Without a column of ids, each subject is one recording, or else the whole table is."""
    rows = Rows([source], options)
    whole = Coded(np.zeros(len(rows.heads), np.int32), [Path(source.path).stem])
    return assemble(rows, options, rows.texts.get("id") or rows.texts.get("group") or whole)


def _from_pandas(frame: Any) -> Any:
    index = frame.index
    is_count = index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"
    if not is_count and not set(index.names) <= set(frame.columns):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for _, column in frame.items():
        try:
            columns.append(pa.array(column, from_pandas=True))
        except pa.ArrowException:  # Text among numbers is judged as it would be in a file.
            texts = [str(cell) for cell in column]
            columns.append(pa.array(texts, mask=column.isna().to_numpy()))
    return pa.table(columns, names=[str(name) for name in frame.columns])
