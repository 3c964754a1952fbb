import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy import nan
from numpy.testing import assert_array_equal

TIMES = "@attribute t0 numeric\n@attribute 't 1' REAL % second\n"
SERIES = f"@attribute s relational\n{TIMES}@end s\n"
CLASS = "@attribute kind {b,a}\n"
FLAT, RELATIONAL = f"{TIMES}{CLASS}@data\n", f"{SERIES}{CLASS}@data\n"


@given(
    arrays(float, array_shapes(min_dims=3, max_dims=3), elements=st.floats(allow_nan=False)),
    st.text("ab ,'\"\\{}%?:é", min_size=1, max_size=5),
    st.sampled_from("'\""),
)
def test_any_array_and_label_in_either_quotes(read, X, label, mark):
    quoted = mark + label.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
    times = "".join(f"@attribute t{t} numeric\n" for t in range(X.shape[2]))
    ending = f"@attribute c {{z, {quoted}}}\n@data\n"
    cases = [[",".join(map(repr, channel)) for channel in case] for case in X.tolist()]
    relational = "".join(mark + "\\n".join(case) + f"{mark},{quoted}\n" for case in cases)
    flat = "".join(f"{case[0]},{quoted}\n" for case in cases)
    for content, expected in [
        (f"@attribute s relational\n{times}@end s\n{ending}{relational}", X),
        (times + ending + flat, X[:, :1]),
    ]:
        data = read(".arff", content)
        assert np.array_equal(data.X, expected)
        assert (data.y.tolist(), data.classes) == ([label] * len(X), ("z", label))


@pytest.mark.parametrize(
    "content",
    [
        FLAT + " 1 , 2 , a ",
        FLAT + "1\t2\ta",
        FLAT + "'1','2','a'",
        FLAT + "% note\n\n1,2,a\n%\n",
        CLASS + TIMES + "@data\na,1,2",
        TIMES + "@attribute kind{ 'b' , a } % two\n@DATA\n1,2,a",
        RELATIONAL + "'1,2\\n' , a",
    ],
)
def test_untidy_files_equal_a_clean_one(read, content):
    data = read(".arff", content)
    assert (data.X.tolist(), data.y.tolist(), data.classes) == ([[[1, 2]]], ["a"], ("b", "a"))


@pytest.mark.parametrize("kind", ["string", "numeric", "{007}"])
def test_an_id_is_neither_a_value_nor_the_label(read, kind):
    data = read(".arff", f"@attribute id {kind}\n{FLAT}007,1,2,a")
    assert (data.X.tolist(), data.y.tolist(), data.ids.tolist()) == ([[[1, 2]]], ["a"], ["007"])


def test_string_numeric_and_absent_labels(read):
    for kind in ("string", "numeric"):
        data = read(".arff", f"{TIMES}@attribute target {kind}\n@data\n1,2,10\n3,4,9")
        assert (data.X.shape, data.classes) == ((2, 1, 2), ("9", "10"))
    assert read(".arff", TIMES + "@data\n1,2").y is None
    assert read(".arff", FLAT + "1,2,?\n3,4,?").y is None


def test_padding_is_dropped_and_a_lone_last_gap_is_kept(read):
    data = read(".arff", RELATIONAL + "'1,? \\n 2,?',a\n'3,?\\n5,6',b")
    assert_array_equal(data.X[0], [[1], [2]])
    assert_array_equal(data.X[1], [[3, nan], [5, 6]])
    assert_array_equal(read(".arff", FLAT + "1,?,a\n3,4,b").X, [[[1, nan]], [[3, 4]]])


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (FLAT + "1,2,3,a", 5, "3 values, but the header declares a length of 2"),
        (FLAT + "1,2,c", 5, "'c' is not declared"),
        (FLAT + "1,2,a\n1,2,?", 6, "no label"),
        (FLAT + "1,2:3,4,a", 5, "':'"),
        (FLAT + "{0 1, 2 a}", 5, "sparse"),
        (RELATIONAL + "'1,2\\n3", 7, "never closed"),
        (RELATIONAL + "'1,2\\n3,4'", 7, "then its label"),
        (RELATIONAL + "'1,2\\n3',a", 7, "channel 2 has length 1"),
        (RELATIONAL.replace("@end s\n", ""), 4, "@end"),
        (TIMES + CLASS + FLAT, 3, "'kind' has no place"),
        (TIMES + "@attribute target numeric\n@data\n1,2,0.5", 3, "not classes"),
        ("@attribute t0 complex\n", 1, "name and type"),
        (CLASS + "@data\na", 2, "no numeric attributes"),
    ],
)
def test_refusals_name_line_and_cause(refuses, content, line, cause):
    refuses(".arff", content, line, cause)
