import json
import subprocess
import sys
import tomllib
from importlib.metadata import Distribution
from pathlib import Path

import pytest
from click.testing import CliRunner

from mtsc_host import MtscError, make_classifier
from mtsc_host.classifiers import ClassifierSpec, split_specs
from mtsc_host.cli.main import main
from mtsc_host.first_party import PLUGINS, install_hint
from mtsc_host.registry import Registry, installed

OFFERS = """
from mtsc_host.hooks import *

def build(variant=None, depth=1, random_state=None):
    return variant, depth, random_state

@hookimpl
def mtsc_classifiers():
    return [ClassifierEntry(name, __name__ + ":build") for name in {!r}]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Make a registry from throwaway distributions, given as name=source."""
    monkeypatch.syspath_prepend(tmp_path)

    def make(**sources):
        points = []
        for name, source in sources.items():
            module = f"{tmp_path.name}_{name}"
            (tmp_path / f"{module}.py").write_text(source)
            info = tmp_path / f"{name}.dist-info"
            info.mkdir()
            (info / "METADATA").write_text(f"Name: {name}\nVersion: 2.5\n")
            (info / "entry_points.txt").write_text(f"[mtsc]\n{name} = {module}\n")
            points += Distribution.at(info).entry_points
        return Registry(points)

    return make


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("import absent_library", "absent_library"),
        ("raise SystemExit(3)", "SystemExit"),
        (OFFERS.format(["x"]) + "@hookimpl\ndef mtsc_loaders(): 1 / 0", "ZeroDivisionError"),
        (OFFERS.format(["x"]) + "@hookimpl\ndef mtsc_loader(): ...", "unknown hook"),
        (OFFERS.format(["x"]) + "@hookimpl\ndef mtsc_loaders(): return ['y']", "LoaderEntry"),
    ],
    ids=range(5),
)
def test_a_broken_plugin_is_reported_and_the_others_work(install, fault, cause):
    registry = install(bad=fault, good=OFFERS.format(["tree"]))
    assert [entry.name for entry in registry.classifiers] == ["tree"]
    with pytest.raises(MtscError, match=f"bad failed to load: .*{cause}"):
        registry.classifiers["x"]


def test_a_name_claimed_twice_names_both_plugins(install):
    registry = install(one=OFFERS.format(["tree", "bush"]), two=OFFERS.format(["tree"]))
    with pytest.raises(MtscError, match="'tree' is claimed by one and two"):
        make_classifier("tree", registry=registry)
    assert registry.classifiers.plugin("bush").version == "2.5"


def test_parameters_and_prefixes_reach_the_class(install):
    registry = install(one=OFFERS.format(["tree", "zoo:"]))
    made = make_classifier("tree(depth=3)", registry=registry, depth=2, random_state=7)
    assert made == (None, 3, 7)
    assert make_classifier("zoo:a.B", registry=registry) == ("a.B", 1, None)
    with pytest.raises(MtscError, match=r"no parameter 'dept'\. Did you mean depth"):
        make_classifier("tree(dept=3)", registry=registry)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("TREES", "Did you mean tree"),
        ("rocket", "pip install ./plugins/rocket"),
        ("q", "mtsc list"),
    ],
)
def test_an_unknown_name_gets_advice(install, name, advice):
    with pytest.raises(MtscError, match=advice):
        install(one=OFFERS.format(["tree"])).classifiers[name]


def test_an_install_hint_gives_the_path_of_every_plugin_that_it_needs():
    for folder, names in PLUGINS.values():
        kind, listed = next(iter(names.items()))
        hint = install_hint(kind, listed.split()[0])
        settings = tomllib.loads(
            (Path(__file__).parents[1] / folder / "pyproject.toml").read_text()
        )
        needs = {need.partition(">")[0] for need in settings["project"]["dependencies"]}
        assert all(f"./{PLUGINS[need][0]}" in hint for need in needs & PLUGINS.keys())


def test_specs_are_split_and_spelled_one_way():
    specs = split_specs("dtw-d, a(z=none, b='x,)', c=[1, -2.5], d=true),tsml:CIF(),")
    assert list(map(str, specs)) == ["dtw-d", "a(b='x,)',c=(1, -2.5),d=True,z='none')", "tsml:CIF"]
    assert [ClassifierSpec.parse(str(spec)) for spec in specs] == specs


@pytest.mark.parametrize("text", ["a(500)", "a(b=1", "a(b=print(1))", "a(**b)", "a(b=1)(c=2)"])
def test_a_malformed_spec_is_refused(text):
    with pytest.raises(MtscError, match="cannot read"):
        ClassifierSpec.parse(text)


def test_every_installed_entry_loads_and_has_its_install_hint():
    assert not installed().broken
    for catalogue in installed().catalogues:
        for entry in catalogue:
            assert callable(catalogue.load(entry.name))
            plugin = catalogue.plugin(entry.name).name
            if plugin in PLUGINS and catalogue.kind in ("classifier", "command", "executor"):
                prefix, colon, _ = entry.name.partition(":")
                assert prefix + colon in PLUGINS[plugin][1][catalogue.kind].split()


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_help_and_list_import_no_numeric_library(argument):
    command = [sys.executable, "-X", "importtime", "-m", "mtsc_host", argument]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "inspect" in done.stdout
    assert "click" in imported
    assert not imported & {"numpy", "scipy", "sklearn", "numba", "pandas", "matplotlib", "jpype"}


def test_the_host_loads_no_plugins_libraries():
    script = "from mtsc_host import *; import sys, mtsc_host.testing; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not imported & {"numba", "torch", "jpype", "matplotlib", "mtsc_host.kit"}


def test_the_command_line_lists_and_advises():
    listing = json.loads(CliRunner().invoke(main, ["list", "--json"]).stdout)
    assert {"ts", "arff", "ucr"} <= {row["name"] for row in listing["loaders"]}
    mistake = CliRunner().invoke(main, ["rnu"])
    assert mistake.exit_code == 1
    assert mistake.stderr.startswith("Error: there is no command 'rnu'. Did you mean run?")
