import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy import nan
from numpy.testing import assert_array_equal

from mtsc_host import Dataset, MtscError, load, write_ts

HEAD = "@classLabel true b a\n@data\n"


def stamped(rows, tags=""):
    return f"@timeStamps true\n{tags}@classLabel false\n@data\n{rows}\n"


@st.composite
def datasets(draw):
    channels = draw(st.integers(1, 3))
    lengths = draw(st.lists(st.integers(1, 4), min_size=1, max_size=4))
    X = [draw(arrays(np.float64, (channels, length))) for length in lengths]
    if draw(st.booleans()) and draw(st.booleans()):
        return Dataset(X)
    letters = st.sampled_from("aA1.0 ,:?'\"\\n\n\r\t#%@é\x85\u2028")
    classes = draw(st.lists(st.text(letters, max_size=4), min_size=1, max_size=4, unique=True))
    return Dataset(X, [draw(st.sampled_from(classes)) for _ in X], tuple(classes))


@given(datasets(), st.text(max_size=5).filter(lambda name: "\0" not in name))
def test_write_then_read_is_the_identity(tmp_path_factory, data, name):
    path = tmp_path_factory.getbasetemp() / "identity.ts"
    write_ts(data, path, name)
    again = load(path)
    assert again.classes == data.classes
    assert_array_equal(again.y, data.y)
    for found, written in zip(again.X, data.X, strict=True):
        assert_array_equal(found, written, strict=True)
    assert again.fingerprint == data.fingerprint


def test_a_refused_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "kept.ts"
    path.write_text("old")
    with pytest.raises(MtscError, match="needs cases"):
        write_ts(Dataset([np.ones((1, 0))]), path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    "content",
    [
        HEAD + "1,2:3,4:a\n",
        HEAD + " 1 , 2 : 3, 4 : a \n",
        HEAD.replace("\n", "\r") + "1,2:3,4:a\r",
        "Wrist sensors, 2024\n\n" + HEAD + "1,2:3,4:a",
        b"# Jos\xe9\n" + HEAD.encode() + b"1,2:3,4:a",
        "@dimension\t2\n@equalLength true\n@seriesLength -1\n@other x\n" + HEAD + "1,2:3,4:a",
        "@equalLength false\n@seriesLength 9\n" + HEAD + "1,2:3,4:'a'",
    ],
)
def test_untidy_files_equal_a_clean_one(read, content):
    data = read(".TS", content)
    assert (data.X.tolist(), data.y.tolist(), data.classes) == (
        [[[1, 2], [3, 4]]],
        ["a"],
        ("b", "a"),
    )


@pytest.mark.parametrize(
    ("declared", "y", "classes"),
    [
        ("sit down walk sit up", ["walk", "sit up", "sit down"], ("sit down", "walk", "sit up")),
        ("walk walk fast", ["walk fast", "walk"], ("walk", "walk fast")),
        ("NA banana nan", ["nan", "banana", "NA"], ("NA", "banana", "nan")),
        ("1.0 1 01", ["01", "1", "1.0"], ("1.0", "1", "01")),
        ("1,5 users'", ["users'", "1,5"], ("1,5", "users'")),
        ("", ["10", "9", "a"], ("9", "10", "a")),
    ],
)
def test_labels_stay_as_written(read, declared, y, classes):
    data = read(".ts", f"@classLabel true {declared}\n@data\n" + "".join(f"1:{a}\n" for a in y))
    assert (data.y.tolist(), data.classes) == (y, classes)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (HEAD + "1,2,3:4,5:a", 3, "channel 2 has length 2, but channel 1 has 3"),
        (HEAD + "1:2:a\n\n1:a", 5, "1 channel, but earlier rows have 2"),
        (HEAD + "1,,3:a", 3, "a value is empty"),
        (HEAD + "1,1e999:a", 3, "too large"),
        (HEAD + "1,2:A", 3, "'A' is not declared"),
        (HEAD + "1,2:", 3, "no label"),
        (HEAD + "1,2", 3, "no label"),
        (HEAD.encode() + b"1:\xe9", 3, "UTF-8"),
        ((HEAD + "1:a").encode("utf-16"), 1, "UTF-8"),
        (HEAD + "1:" + "a" * 1001, 3, "longer than 1000"),
        ("@classLabel true 1.0 1.00\n@data\n1:1", 3, "not declared"),
        ("@classLabel false\n1,2\n@data\n1,2", 2, "before the @data"),
        ("@classLabel false\n@data 1,2\n1,2", 2, "line of its own"),
        ("@classLabel false\n", 1, "ends before"),
        ("@data\n1,2:3", 1, "needs @classLabel"),
        ("@targetLabel true\n@data\n1:0.5", 1, "regression"),
        ("@missing perhaps\n" + HEAD, 1, "true or false"),
        ("@univariate true\n" + HEAD + "1:2:a", 4, "2 channels"),
        ("@dimensions 999999999999\n" + HEAD + "1:a", 4, "declares 999999999999"),
        ("@equalLength true\n" + HEAD + "1,2:a\n1:a", 5, "earlier rows have a length of 2"),
        (stamped("(0,1),(1"), 4, "(timestamp,value)"),
        (stamped("(0,1),(1,x)"), 4, "'x' is not a number"),
        (stamped("(0,1),(1,2):(0,3)"), 4, "channel 2 has length 1"),
        (stamped("(0,1),(0,2):(1,3)", "@missing true\n"), 5, "two readings"),
        (stamped("(1/2/2024,1):(2/1/2024,3)"), 4, "year-first"),
    ],
)
def test_refusals_name_line_and_cause(refuses, content, line, cause):
    refuses(".ts", content, line, cause)


@pytest.mark.parametrize(
    "stamps",
    [
        ("0", "1", "2"),
        ("0.1", "0.2", "0.30000000000000004"),
        ("1700000000000000001", "1700000000000000002", "1700000000000000003"),
        ("2007-01-01 23:59:59", "2007-01-02 00:00:00", "2007-01-02T01:00:01+01:00"),
        ("2024/02/28", "2024/02/29", "2024/03/01"),
        ("0 days 23:59:59.5", "1 days 00:00:00", "1 days 00:00:00.5"),
    ],
)
def test_timestamps_order_the_readings(read, stamps, caplog):
    rows = "({0},-1.5),({1},2.5),({2},1e-3):({2},6), ({0},4), ({1},?)".format(*stamps)
    assert_array_equal(read(".ts", stamped(rows)).X, [[[-1.5, 2.5, 1e-3], [4, nan, 6]]])
    assert not caplog.records


def test_readings_left_out_are_gaps_where_the_header_allows_gaps(read):
    sparse = "@missing true\n"
    data = read(".ts", stamped("(10,1),(20,2),(50,3):(20,4)", sparse))
    assert_array_equal(data.X, [[[1, 2, nan, nan, 3], [nan, 4, nan, nan, nan]]])
    data = read(".ts", stamped("(1,7),(3,8)", sparse + "@equalLength true\n@seriesLength 5\n"))
    assert_array_equal(data.X, [[[nan, 7, nan, 8, nan]]])


@pytest.mark.parametrize(
    "stamps", [(0, 19, 41), (0, 1, 10**15), (1, 1, 2), ("1/2/24", "1/3/24", "1/4/24")]
)
def test_timestamps_off_any_grid_keep_their_order_with_a_warning(read, stamps, caplog):
    rows = "({},1),({},2),({},3)\n".format(*stamps) * 2
    assert read(".ts", stamped(rows, "@missing true\n")).X.tolist() == [[[1, 2, 3]]] * 2
    assert len(caplog.records) == 1


def test_many_blocks_and_lines_longer_than_a_block(read, refuses):
    rng = np.random.default_rng(0)
    X = [rng.integers(-999, 999, (2, length)) / 8 for length in [70_000, *range(1, 400)]]
    rows = [":".join(",".join(map(str, channel)) for channel in case.tolist()) for case in X]
    content = HEAD + ":a\n".join(rows) + ":b\n"
    assert read(".ts", content).fingerprint == Dataset(X, [*"a" * 399, "b"], ("b", "a")).fingerprint
    refuses(".ts", content + "1:x:a\n1:2:a", 403, "'x' is not a number")


def test_values_are_not_held_twice(tmp_path):
    path = tmp_path / "large.ts"
    path.write_text(HEAD + (",".join(["0.123456"] * 1000) + ":a\n") * 2000)
    load(path)
    tracemalloc.start()
    try:
        data = load(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert data.X.flags.writeable
    assert peak < 2 * data.X.nbytes


def test_a_line_past_the_limit_is_refused(refuses, monkeypatch):
    monkeypatch.setattr("mtsc_host.data.lines.MAX_LINE", 50)
    refuses(".ts", HEAD + "1," * 50 + "1:a", 3, "limit of 50")


def test_a_file_whose_later_values_are_shorter_than_its_first(read):
    rows = ["0.12345678901234," * 20_000 + "1:a\n", "7," * 200_000 + "2:b\n"]
    first, second = read(".ts", HEAD + "".join(rows)).X
    assert first.tolist() == [[0.12345678901234] * 20_000 + [1]]
    assert second.tolist() == [[7] * 200_000 + [2]]
