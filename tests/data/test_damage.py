"""A damaged file is read or refused with its line. Nothing else may happen."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtsc_host import InputError

SAMPLES = [
    (".ts", b"@dimensions 2\n@classLabel true a 'b c'\n@data\n1,2e3:?,-4.5:a\n1:3:'b c'\n"),
    (".ts", b"@timeStamps true\n@missing true\n@classLabel false\n@data\n(0,1),(3,?):(1,2)\n"),
    (".arff", b"@attribute t real\n@attribute c {a,'b'}\n@data\n1,a\n?,'b'\n"),
    (".arff", b"@attribute s relational\n@attribute t real\n@end\n@data\n'1\\n3'\n'2\\n?'\n"),
    (".tsv", b'Title\nlabel\ta\tb\n1\t2,5\tNaN\n"b"\t\t3\n'),
]
SCRAPS = [b"", b"\xff", b"\\n", b"e999", *(bytes([byte]) for byte in b"\0\t\n ,;:.-e9?'\"\\(){@%")]


@pytest.mark.parametrize(("suffix", "content"), SAMPLES)
@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 99), st.integers(0, 3), st.sampled_from(SCRAPS)), max_size=3)
)
def test_damage(read, suffix, content, edits):
    for position, removed, scrap in edits:
        position %= len(content)
        content = content[:position] + scrap + content[position + removed :]
    try:
        data, line = read(suffix, content), 1
    except InputError as error:
        data, line = None, error.line
    assert 1 <= line <= content.count(b"\n") + 1
    assert data.lengths.min() > 0 if data else edits
