"""Long tables as people save them."""

import json
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from mtsc_host import Dataset, InputError, MtscError, load
from mtsc_recordings import write_table
from mtsc_recordings.reading import loaders, text_source, threads

CLEAN = """\
recording,subject,time,x,y,label
007,s1,0,1.5,-2.25,NA
007,s1,1,2.5,,NA
007,s1,2,3.5,4,NA
7,s2,0,0.125,1e-3,ripe banana
7,s2,1,1234.5,6,ripe banana
"""
HEADER, *ROWS = CLEAN.splitlines()


def assert_clean(data, names=("x", "y")):
    assert data.ids.tolist() == ["007", "7"]
    assert data.y.tolist() == ["NA", "ripe banana"]
    assert data.groups.tolist() == ["s1", "s2"]
    assert data.channel_names == names
    np.testing.assert_array_equal(data.X[0], [[1.5, 2.5, 3.5], [-2.25, np.nan, 4]])
    np.testing.assert_array_equal(data.X[1], [[0.125, 1234.5], [0.001, 6]])


def lines(*rows):
    return "\n".join(rows) + "\n"


def with_times(*times):
    cells = [row.split(",") for row in ROWS]
    return lines(HEADER, *(",".join([*c[:2], times[int(c[2])], *c[3:]]) for c in cells))


def test_the_reference_tables(shared):
    listed = json.loads((shared / "inputs/expected.json").read_text("utf-8"))
    ours = {name: facts for name, facts in listed.items() if name.endswith((".csv", "_class"))}
    assert len(ours) == 13
    for name, facts in ours.items():
        if "refuse" in facts:
            with pytest.raises(InputError, match=f"{name}, line {facts['line']}: "):
                load(shared / "inputs" / name)
            continue
        data = load(shared / "inputs" / name)
        weights = [n * np.prod(np.indices(x.shape) + 1, axis=0) for n, x in enumerate(data.X, 1)]
        total = sum(np.nansum(x * weight) for x, weight in zip(data.X, weights, strict=True))
        assert total == pytest.approx(facts["weighted_nansum"], abs=1e-3), name
        assert sum(np.isnan(case).sum() for case in data.X) == facts["n_nan"]
        texts = [None if a is None else list(a) for a in (data.y, data.ids, data.groups)]
        assert texts == [facts.get(key) for key in ("labels", "ids", "groups")], name
        assert data.lengths.tolist() == facts["lengths"]
        assert list(data.channel_names) == facts["channel_names"]


GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SPELLINGS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234,5", "1.234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": lines(*('"' + row.replace(",", '","') + '"' for row in [HEADER, *ROWS])),
    "title": "Export; wrist, left\n\n" + CLEAN,
    "padded metadata": "Subject,Ann,,,,\nRate,50,,,,\n,,,,,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "comments": lines("# made, on, Monday", HEADER, *ROWS[:2], "# paused", *ROWS[2:]),
    "units": lines(HEADER, ",,s,m/s2,m/s2,", *ROWS),
    "empty rows": lines(HEADER, "", ROWS[0], ",,,,,", "  ", ",,", *ROWS[1:], " , , , , , ", ""),
    "reversed rows": lines(HEADER, *ROWS[::-1]),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below": lines(HEADER, *(row + "," for row in ROWS)),
    "row numbers": lines("," + HEADER, *(f"{n},{row}" for n, row in enumerate(ROWS))),
    "remarks": lines(HEADER + ",Notes", *(row + ',"a\nb"' for row in ROWS)),
    "other names": lines("Trial ID,participantId,Time (s),x,y,Activity", *ROWS),
    "gap words": CLEAN.replace("2.5,,", "2.5,N/A,"),
    "typeset minus": CLEAN.replace("-2.25", "\u22122.25"),
    "no-break space": CLEAN.replace("ripe ", "ripe\xa0", 1),
    "label once": CLEAN.replace(",,NA", ",,").replace("4,NA", "4,"),
    "iso dates": with_times(*(f"2024-03-01 10:00:0{n}" for n in range(3))),
    "summer time": with_times(
        "2024-03-31T01:59:59+01:00", "2024-03-31T03:00:00+02:00", "2024-03-31T01:00:01Z"
    ),
    "day first": with_times("31.01.2024 23:59:59", "01.02.2024 00:00:00", "01.02.2024 00:00:01"),
    "noon": with_times("1/2/24 11:59:59 AM", "1/2/24 12:00:00 PM", "1/2/24 12:00:01 PM"),
    "month names": with_times("31 Jan 2024", "1 Feb 2024", "2 Feb 2024"),
    "stopwatch": with_times("00:59.5", "01:00.0", "01:00.5"),
    "durations": with_times("0 days 23:59:59", "1 days 00:00:00", "1 days 00:00:01"),
    "epoch": with_times("1700000000.001", "1700000000.002", "1700000000.003"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelling_changes_nothing(write, spelling):
    data = load(write(SPELLINGS[spelling]))
    assert_clean(data)
    assert not data.interpolated


def test_spaces_after_commas_and_within_names_do_not_separate(write):
    text = lines("Trial ID, time, acc x, label", *(f"r1, {n}, {n}.5, slow walk" for n in range(3)))
    data = load(write(text))
    assert (data.channel_names, data.classes) == (("acc x",), ("slow walk",))


FAULTS = [
    (CLEAN.replace("3.5", "oops"), "line 4: 'oops' in the column 'x' is not a number"),
    ("t\n\n" + CLEAN.replace("007,s1,2,3.5", "\n,,,,,\n007,s1,2,3.5g"), "line 8: '3.5g'"),
    (CLEAN.replace("3.5", "1e999"), "line 4: 'inf' in the column 'x' is not finite"),
    (CLEAN.replace("3.5", '"3,500"'), "line 4: '3,500' .* --decimal"),
    (GERMAN.replace("3,5", "3.5"), "line 4: '3.5' .* decimal mark, ','"),
    (CLEAN.replace("4,NA", "4,NA,5"), "line 4: the row has 7 fields, and the header has 6"),
    (CLEAN.replace("3.5", '"3.5'), "line 4: .*quote"),
    (CLEAN.replace("007,s1,2", ",s1,2"), "line 4: the row has no recording id"),
    (CLEAN.replace("007,s1,2", "007,s1,"), "line 4: the row has no time"),
    (CLEAN.replace("007,s1,2", "007,s1,1"), "line 4: .* this time twice.* --time none"),
    (CLEAN.replace("007,s1,2", "007,s9,2"), "line 4: .*subjects 's1' and 's9'.* --id"),
    (CLEAN.replace("007,s1,2", "007,s1,9999"), "line 4: the time jumps by 9998"),
    (CLEAN.replace("ripe banana", ""), "line 5: the recording '7' has no label"),
    (CLEAN.replace("ripe", "r" * 2000), "line 5: .*longer than 1000"),
    (CLEAN.replace("x,y", "x,x"), "line 1: two channels are called 'x'"),
    (CLEAN.replace("x,y", "x,"), "line 1: column 5 has values and no name"),
    (CLEAN.replace("x,y", "x,timestamp"), "line 1: the time could be any of .* --time"),
    (CLEAN.replace("x,y", "x,device_id"), "line 1: by its name, 'device_id' .* --keep"),
    (CLEAN.replace("subject", "who"), "line 1: the column 'who' holds text .* --group"),
    (with_times("01/01/2024", "01/02/2024", "01/03/2024"), "line 3: .* --date-order"),
    (with_times("2024-01-01", "2024-01-02", "2024-13-45"), "line 4: '2024-13-45'"),
    (lines(HEADER), "line 1: there are no rows"),
    (lines(*ROWS), "line 1: no row names the columns"),
    (lines("id,a,b,label", "1,2,3,u", "2,3,4,v"), "line 1: every recording has one row"),
    (lines("a," * 30_000 + "a", "1," * 30_000 + "1"), "line 1: 30,001 columns are past"),
    ("a," * (1 << 20), "line 1: the line reaches the limit"),
]


@pytest.mark.parametrize(("text", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_gets_its_line_and_cause(write, text, message):
    with pytest.raises(InputError, match="table.csv, " + message):
        load(write(text))


def test_faults_and_decimal_marks_are_found_far_into_a_file(write, monkeypatch):
    monkeypatch.setattr(text_source, "_BLOCK", 1)
    rows = [f"r{n // 100};{n % 100};{n * n % 7}" for n in range(9000)]
    rows[8000] = "r80;0;2,5"
    assert load(write(lines("id;time;x", *rows))).X[80, 0, :2].tolist() == [2.5, 0]
    rows[8500] = "r85;0;oops"
    with pytest.raises(InputError, match="line 8503: 'oops'"):
        load(write(lines("id;time;x", "", *rows)))


def test_options_settle_what_is_ambiguous(write):
    odd = write(lines("a,b,c,x,y,d", *ROWS))
    assert_clean(load(odd, id="a", group="b", time="C", label="d"))
    assert_clean(load(write(CLEAN.replace(",y,", ",id,")), keep="id"), ("x", "id"))
    assert load(write(CLEAN), channels="y,x").X[1][:, 1].tolist() == [6, 1234.5]
    assert load(write(CLEAN), ignore="x", group="none").groups is None
    both = load(write(CLEAN.replace("007", "7")), id="subject,recording")
    assert (both.ids.tolist(), both.groups.tolist()) == (["s1/7", "s2/7"], ["s1", "s2"])
    days = write(with_times("01/01/2024", "01/02/2024", "01/03/2024"))
    assert load(days, date_order="mdy").reading.interval == 86_400
    with pytest.raises(InputError, match="no column 'kind' for --label; it has 'recording'"):
        load(days, label="kind")
    with pytest.raises(MtscError, match="not 'labels'"):
        load(days, labels="label")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(write, encoding):
    path = write(CLEAN.replace("x,y", "x,°C"), encoding=encoding)
    with pytest.raises(InputError, match=r"line 1: .*--encoding"):
        load(path)
    assert_clean(load(path, encoding=encoding), ("x", "°C"))
    with pytest.raises(InputError, match="--encoding"):
        load(write(CLEAN.replace("ripe", "mûre"), encoding=encoding))


@pytest.mark.parametrize(
    ("column", "sign"),
    [
        (np.repeat([3, 3, 5, 8], 30), "is constant within each recording"),
        (np.tile(np.arange(30) ** 1.1, 4), "advances through each recording"),
        (np.tile(np.arange(30) * 7 % 30, 4), "advances through each recording"),
    ],
)
def test_a_subject_or_time_by_another_name_is_no_channel(column, sign):
    noise = np.random.default_rng(0).normal(size=120)
    frame = pd.DataFrame({"id": np.repeat(list("abcd"), 30), "k": column, "x": noise})
    with pytest.raises(InputError, match=f"'k' {sign}.*--keep"):
        load(frame)
    assert load(frame, keep="k").channel_names == ("k", "x")
    assert load(frame, ignore="k").channel_names == ("x",)


def test_tables_and_ucr_text_share_suffixes(write):
    assert_clean(load(write(CLEAN.replace(",", "\t"), "table.tsv")))
    assert_clean(load(write(CLEAN, "table.TXT")))
    for heading in ("", "label\tt1\tt2\tt3\n", "My series\n"):
        assert load(write(heading + "run\t1\t2\t3\nwalk\t4\t5\t6\n", "ucr.tsv")).X.shape == (
            2,
            1,
            3,
        )


def test_frames_and_parquet_equal_the_file(write, tmp_path):
    frame = pd.read_csv(write(CLEAN), dtype={"recording": str}, keep_default_na=False, na_values="")
    dated = frame.assign(time=pd.to_datetime(frame.time, unit="s", utc=True))
    for variant in (
        frame.sample(frac=1, random_state=0),
        frame.astype({"label": "category", "x": "Float32", "y": object}),
        frame.reindex([0, 1, 9, 2, 3, 4]),
        frame.assign(time=pd.to_timedelta(frame.time, unit="ms")),
        dated.set_index(["recording", "time"]),
        dated.set_index("time").rename_axis(None),
    ):
        assert_clean(load(variant))
        variant.to_parquet(tmp_path / "table.parquet")
        assert_clean(load(tmp_path / "table.parquet"))
    with pytest.raises(InputError, match="DataFrame: row 2: 'oops' in the column 'x'"):
        load(frame.assign(x=[1, "oops", 3, 4, 5]))


def test_bad_parquet_is_refused(write, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a whole Parquet file"):
        load(write(CLEAN, "table.parquet"))
    parquet.write_table(pa.table({"x": pa.nulls(60_000)}), tmp_path / "vast.parquet")
    monkeypatch.setattr(loaders, "MOST_PARQUET_CELLS", 50_000)
    with pytest.raises(InputError, match="declares 60,000 cells"):
        load(tmp_path / "vast.parquet")


def test_many_shuffled_recordings_are_sorted():
    ids = np.repeat(np.arange(70_000), 2)
    frame = pd.DataFrame({"id": ids, "t": np.resize([0, 1], len(ids)), "x": np.arange(len(ids))})
    assert np.array_equal(load(frame.sample(frac=1, random_state=0)).X.ravel(), frame.x)


def test_a_table_of_many_blocks_equals_a_plain_reading(write, monkeypatch):
    """Runs of rows in any order, at irregular times, with gaps."""
    monkeypatch.setattr(text_source, "_BLOCK", 1)
    monkeypatch.setattr(threads, "_VALUES_PER_CHUNK", 500)
    generator = np.random.default_rng(0)
    times = generator.choice([1, 1, 1, 0.5, 2.5], (30, 100)).cumsum(axis=1)
    times[::3] = np.arange(100)
    X = generator.normal(size=(30, 2, 100))
    X[:10, 0, 5:90:7] = np.nan
    columns = {"id": np.arange(30).repeat(100), "time": times, "x": X[:, 0], "y": X[:, 1]}
    frame = pd.DataFrame({name: column.ravel() for name, column in columns.items()})
    runs = np.split(np.arange(3000), np.sort(generator.choice(3000, 200)))
    rows = np.concatenate([runs[n] for n in generator.permutation(len(runs))])
    data = load(write(frame.assign(label=frame.id % 4).iloc[rows].to_csv(index=False)))
    assert data.y.tolist() == [str(n % 4) for n in range(30)]
    for n, (found, case, at) in enumerate(zip(data.X, X, times, strict=True)):
        grid, known = np.arange(at[0], at[-1] + 0.1), ~np.isnan(case)
        lines = [np.interp(grid, at[k], v[k]) for v, k in zip(case, known, strict=True)]
        np.testing.assert_allclose(found, lines if n % 3 else case, atol=1e-12)


values = st.floats(allow_infinity=False)
cases = st.lists(
    st.lists(st.tuples(values, values), min_size=2, max_size=4), min_size=1, max_size=4
)


@given(cases, st.text('ab,;"é=#|\t', min_size=1).map(lambda text: f"<{text}>"))
def test_write_then_load_is_the_identity(tmp_path_factory, cases, label):
    data = Dataset([np.array(case).T for case in cases], [label] * len(cases))
    write_table(data, path := tmp_path_factory.mktemp("round") / "table.csv")
    assert load(path).fingerprint == data.fingerprint


def test_damage_gives_a_message_and_never_a_crash(tmp_path):
    chance, path, refused = random.Random(0), tmp_path / "table.csv", 0
    for _ in range(600):
        text = bytearray(chance.choice(list(SPELLINGS.values())).encode())
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text[at : at + chance.choice([0, 1, 9])] = chance.choices(b',;"\n\r:-.e9 \xff#', k=1)
        path.write_bytes(text)
        try:
            load(path)
        except MtscError:
            refused += 1
    assert 100 < refused < 600
