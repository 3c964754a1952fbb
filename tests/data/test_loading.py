import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from mtsc_host import Dataset, MtscError, first_party, load
from mtsc_host.hooks import LoaderEntry, hookimpl
from mtsc_host.registry import Plugin, Registry


class Frame:
    pass


@pytest.fixture
def registry(monkeypatch):
    plugin = SimpleNamespace(
        read=lambda source, label="none": Dataset(np.ones((1, 2)), [label]),
        recognises=lambda path: path.read_text().startswith("recording"),
    )
    monkeypatch.setitem(sys.modules, "toy_loader", plugin)

    class Hooks:
        @hookimpl
        def mtsc_loaders(self):
            read, recognises = "toy_loader:read", "toy_loader:recognises"
            yield LoaderEntry("table", read, suffixes=(".tsv",), recognises=recognises)
            yield LoaderEntry("any", read, suffixes=("/", "<frame>", ".arff"))

    registry = Registry()
    registry.register(Hooks(), Plugin("toy", "1"))
    return registry


def test_a_loader_that_recognises_the_file_is_asked_first(read, registry):
    assert read(".tsv", "recording\tx\n", registry=registry, label="z").classes == ("z",)
    assert read(".tsv", "7\t1\n", registry=registry).classes == ("7",)


def test_folders_and_objects_go_to_the_loader_that_claims_them(registry, tmp_path):
    for source in (tmp_path, Frame(), type("Derived", (Frame,), {})()):
        assert load(source, registry=registry).classes == ("none",)


def test_format_overrides_the_suffix(read):
    assert read(".dat", "7\t1\n", format="ucr").classes == ("7",)


def test_mistakes_get_advice(read, registry, monkeypatch, tmp_path):
    monkeypatch.setitem(first_party.PLUGINS, "mtsc-toy", ("plugins/toy", {"loader": ".toy"}))
    for suffix, options, advice in [
        (".toy", {}, "comes with mtsc-toy"),
        (".dat", {}, "format: ts, arff, ucr"),
        (".arff", {}, "arff and any can each read"),
        (".ts", {"format": "tss"}, "Did you mean ts"),
        (".ts", {"window": 3}, "options for the ts loader.*window"),
    ]:
        with pytest.raises(MtscError, match=advice):
            read(suffix, "", registry=registry, **options)
    with pytest.raises(MtscError, match="no such file"):
        load(tmp_path / "absent.ts")


def test_loading_needs_no_heavy_library_and_no_utf8_locale(tmp_path, monkeypatch):
    path = tmp_path / "accents.ts"
    path.write_text("@classLabel true é\n@data\n1:é\n", encoding="utf-8")
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    script = (
        "import sys; from mtsc_host import load, load_problem; "
        "print(ascii(load(sys.argv[1]).classes), "
        "{'numba', 'pandas', 'requests', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, path], text=True)
        == "('\\xe9',) set()\n"
    )
