import pytest

from mtsc_host.files import remove, replacing


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "a").write_text("old")

    def fail():
        with replacing(path) as draft:
            draft.write_text("half")
            raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        fail()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_removing_takes_a_killed_writers_draft_and_spares_another_files(tmp_path):
    (tmp_path / "a").write_text("old")
    killed, other = replacing(tmp_path / "a"), replacing(tmp_path / "b")
    killed.__enter__().write_text("half")
    with other as draft:
        draft.write_text("new")
        remove(tmp_path / "a")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("b", "new")]
