import pytest

from mtsc_host import InputError, load


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """No test here reads the user's cache or knows a real archive address."""
    monkeypatch.setenv("MTSC_DATA_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MTSC_MIRROR", raising=False)
    for source in ("SKTIME", "ZENODO", "ARCHIVE_SITE"):
        monkeypatch.setattr(f"mtsc_host.data.archive.{source}", "not-an-address")


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Load text or bytes as a file with the given suffix."""
    folder = tmp_path_factory.mktemp("read")

    def load_content(suffix, content, **options):
        path = folder / f"data{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path, **options)

    return load_content


@pytest.fixture(scope="session")
def refuses(read):
    def check(suffix, content, line, cause, **options):
        with pytest.raises(InputError) as caught:
            read(suffix, content, **options)
        assert f"data{suffix}, line {line}: " in str(caught.value)
        assert cause in caught.value.cause

    return check
