import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy import nan
from numpy.testing import assert_array_equal

CLEAN = "10\t0.5\t-2\t3\n9\t4\t5.25\t6\n"


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(allow_nan=False)),
    st.sampled_from(["\t", ",", ";", "|", " ", "   ", ", "]),
)
def test_any_table_with_any_separator(read, table, separator):
    rows = [
        separator.join(map(repr, [row - 1.0, *values])) for row, values in enumerate(table.tolist())
    ]
    data = read(".txt", "\n".join(rows))
    assert np.array_equal(data.X[:, 0], table)
    assert data.y.tolist() == [str(row - 1) for row in range(len(table))]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.replace("\n", "\n\t\t\t\n\n"),
        CLEAN.replace(".", ","),
        CLEAN.replace(".", ",").replace("\t", ";"),
        '"10","0.5","-2","3"\n"9","4","5.25","6"\n',
        '10,"0,5",-2,3\n9,4,"5,25",6\n',
        "  1.0e+001 0.5 -2 3\n  9.0e+000\t4 5.25 6 \n".replace("\t", " "),
        "# made by hand\n" + CLEAN,
        "Wrist sensors, 2024\n\n" + CLEAN,
        "Export\t\t\t\nlabel\tt0\tt1\tt2\n" + CLEAN,
        "class\t0\t1\t2\n" + CLEAN,
    ],
)
def test_untidy_files_equal_a_clean_one(read, content):
    data = read(".tsv", content)
    assert data.X.tolist() == [[[0.5, -2, 3]], [[4, 5.25, 6]]]
    assert (data.y.tolist(), data.classes) == (["10", "9"], ("9", "10"))


def test_text_labels_stay_as_written(read):
    y = ["sit down", "NA", "007", "#1", "1.5"]
    assert read("", "".join(f"{label}\t1\t2\n" for label in y)).y.tolist() == y


def test_empty_cells_are_gaps_or_padding(read):
    first, second = read(".tsv", "1\t\t\t\t4\n2\t1\t2\t\tNaN\n").X
    assert_array_equal(first, [[nan, nan, nan, 4]])
    assert_array_equal(second, [[1, 2]])


def test_a_comma_that_may_group_thousands_needs_the_option(read, refuses):
    content = "1\t1,250\t7\n2\t12,500\t8\n"
    refuses(".tsv", content, 1, "decimal=','")
    assert read(".tsv", content, decimal=",").X.ravel().tolist() == [1.25, 7, 12.5, 8]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (CLEAN + "1\t1,250\t2\t3\n", 3, "'1,250' is not a number"),
        (CLEAN + "1\t12:30\t2\t3\n", 3, "'12:30' is not a number"),
        (CLEAN + "\t1\t2\t3\n", 3, "no label"),
        (CLEAN + "1", 3, "no values"),
        ("walk\toops\t2\t3\n" + CLEAN, 1, "'oops' is not a number"),
        ("t0\tt1\tt2\tlabel\n" + CLEAN, 1, "the first column is 't0'"),
        ("recording time x label\n" + CLEAN.replace("\t", " "), 1, "the first column is"),
        ("\t0\t1\t2\n" + CLEAN, 1, "no label"),
    ],
)
def test_refusals_name_line_and_cause(refuses, content, line, cause):
    refuses(".tsv", content, line, cause, format="ucr")


def test_pandas_column_numbers_are_told_from_a_case_that_counts(read):
    assert read(".tsv", "0\t1\t2\t3\n1\t4.0\t5.5\t6.0\n").y.tolist() == ["1"]
    assert read(".tsv", "0\t1\t2\t3\n1\t4\t5.5\t6\n").y.tolist() == ["0", "1"]
