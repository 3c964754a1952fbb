import io
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from mtsc_host import InputError, load
from mtsc_recordings import archives


def test_a_folder_per_class(write, tmp_path):
    write("time,x,y\n0,1,2\n1,3,4\n", "walk/10.csv")
    write("Y;Time;X\r\n8,5;1;7\r\n6;0;5\r\n", "walk/2.CSV")
    write("time,x,y\n0,9,\n1,0,1\n", "run/2.csv")
    write("\0", "run/._2.csv")
    write("About the data", "README.txt")
    data = load(tmp_path)
    assert data.ids.tolist() == ["run/2", "walk/2", "walk/10"]
    assert data.y.tolist() == ["run", "walk", "walk"]
    assert data.X[1].tolist() == [[5, 7], [6, 8.5]]
    assert data.notes == ("Left out 'README.txt'.",)
    assert load(tmp_path / "walk").y is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,x\n0,1\n1,oops\n", "line 3: 'oops'"),
        ("time,x\n0,1\n\n0,2\n", "line 4: .* twice"),
        ("time,x,z\n0,1,2\n", "line 1: .*a.csv lacks 'z'"),
        ("x\n1\n", "line 1: there is no column 'time'"),
        ("", "line 1: the file is empty"),
    ],
)
def test_a_bad_file_in_a_folder_is_named(write, tmp_path, text, message):
    write("time,x\n0,1\n1,2\n", "run/a.csv")
    write(text, "walk/b.csv")
    with pytest.raises(InputError, match=f"b.csv, {message}"):
        load(tmp_path)


def test_files_without_headers(write, tmp_path):
    write("1,2\n3,4\nNaN,NaN\n", "run/a.csv")
    write("5,6\n7,8\n", "walk/b.csv")
    data = load(tmp_path)
    assert (data.lengths.tolist(), data.channel_names) == ([3, 2], None)


def test_folders_that_may_not_be_classes(write, tmp_path):
    write("x,label\n1,run\n2,run\n", "train/ann/a.csv")
    write("x,label\n1,walk\n2,walk\n", "train/bob/b.csv")
    with pytest.raises(InputError, match="too deep"):
        load(tmp_path)
    with pytest.raises(InputError, match="not the folder's name"):
        load(tmp_path / "train")
    assert load(tmp_path / "train", label="label").y.tolist() == ["run", "walk"]
    assert load(tmp_path / "train", label="none").y.tolist() == ["ann", "bob"]


def test_numpy_files(tmp_path):
    X = np.arange(24, dtype=np.float32).reshape(3, 2, 4)
    np.savez(
        tmp_path / "all.npz", X=X, y=[10.0, 2, 2], groups=[b"a", b"a", b"b"], channels=["u", "v"]
    )
    data = load(tmp_path / "all.npz")
    assert np.array_equal(data.X, X)
    assert (data.classes, data.channel_names) == (("2", "10"), ("u", "v"))
    assert data.groups.tolist() == ["a", "a", "b"]

    np.save(tmp_path / "X.npy", X.swapaxes(1, 2))
    np.save(tmp_path / "y.npy", ["a", "b", "a"])
    with pytest.raises(InputError, match="--layout channels-last"):
        load(tmp_path / "X.npy")
    data = load(tmp_path / "X.npy", label=tmp_path / "y.npy", layout="channels-last")
    assert np.array_equal(data.X, X)
    assert data.y.tolist() == ["a", "b", "a"]

    np.savez(tmp_path / "stream.npz", X=X.reshape(12, 2), y=np.repeat([0, 1], 6))
    windows = load(tmp_path / "stream.npz", window=3)
    assert windows.y.tolist() == ["0", "0", "1", "1"]
    assert windows.X[1].tolist() == [[6, 8, 10], [7, 9, 11]]


def test_bad_numpy_files_are_refused(tmp_path, monkeypatch):
    np.save(tmp_path / "objects.npy", np.array([{}, {}]))
    header = io.BytesIO()
    facts = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**3, 10**3)}
    np.lib.format.write_array_header_1_0(header, facts)
    (tmp_path / "vast.npy").write_bytes(header.getvalue())
    with ZipFile(tmp_path / "bomb.npz", "w", ZIP_DEFLATED) as archive:
        archive.writestr("X.npy", bytes(1 << 21))
    monkeypatch.setattr(archives, "FREE_BYTES", 1 << 20)
    np.savez(tmp_path / "short.npz", X=np.ones((3, 1, 4)), y=[1, 2])
    (tmp_path / "empty.npy").touch()
    for name, message in {
        "objects.npy": "pickled",
        "vast.npy": "declares the shape",
        "bomb.npz": "past the limit",
        "short.npz": "3 cases, but y",
        "empty.npy": "cannot be read",
    }.items():
        with pytest.raises(InputError, match=f"{name}: .*{message}"):
            load(tmp_path / name)
