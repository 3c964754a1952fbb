import numpy as np
import pytest

from mtsc_results import ResultsError, read_results, reader
from mtsc_results.flat import parse_flat

STYLES = {"Java": ("test", ",,1994135,,", ""), "tsml-eval": ("TEST", "", "\n")}


def outcome(path):
    try:
        results = read_results(path)
    except ResultsError as error:
        return str(error)
    return results.true.tolist(), results.predicted.tolist(), results.probabilities.tolist()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("style", STYLES)
def test_it_reads_and_refuses_as_the_general_parser_does(tmp_path, monkeypatch, style, newline):
    split, ending, last = STYLES[style]
    rows = [*np.random.default_rng(0).dirichlet([0.1] * 3, 3).tolist(), [0, 1, 0]]
    lines = [f"{n % 3},{n % 3},,{','.join(map(repr, row))}{ending}" for n, row in enumerate(rows)]
    body = ("\n".join(lines) + last).replace("\n", newline).encode()
    assert parse_flat(body, 3)[2].tolist() == rows

    bodies = [body[:end] for end in range(len(body) + 1)]
    bodies += [
        body.replace(b",0,1,0", b",0,%b,0" % x) for x in (b"true", b'"1"', b"[1]", b"1,0", b"")
    ]
    path = tmp_path / "testFold0.csv"
    for text in bodies:
        path.write_bytes(f"d,c,{split},0,SECONDS,PREDICTIONS\n\n1.0,1,1,-1,1,3\n".encode() + text)
        quick = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(reader, "parse_flat", lambda *_: None)
            assert quick == outcome(path)
