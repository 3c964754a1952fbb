import io
import json
import sys
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from mtsc_dtw.packed import Packed
from mtsc_host import InputError, MtscError
from mtsc_recordings import fit, load_model, save_model
from mtsc_recordings.saving import model_file
from mtsc_recordings.saving.codec import Encoder, decode


@pytest.fixture
def model(planted):
    return fit(planted(n=4, channels=2, length=6, span=(1, 4)), "euclidean")


@pytest.fixture
def saved(model, tmp_path):
    save_model(model, tmp_path / "m.mtsc")
    return tmp_path / "m.mtsc"


def rewrite(path, name, change, seal=True):
    """Change one member as a zip tool would. `seal` also puts the checksum right."""
    with ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name], before = change(members[name]), members[name]
    assert members[name] != before
    if seal:
        arrays = [np.load(io.BytesIO(data)) for key, data in members.items() if "/" in key]
        texts = members["manifest.json"], members["state.json"]
        members["sha256.txt"] = model_file._digest(*texts, arrays)
    with ZipFile(path, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)


def test_the_manifest_describes_the_model(saved, model):
    with ZipFile(saved) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    assert (manifest["format_version"], manifest["classifier"]) == (1, "euclidean")
    assert (manifest["channel_names"], manifest["classes"]) == (["c0", "c1"], ["off", "on"])
    assert {"mtsc-dtw", "mtsc-host", "numpy", "python"} <= set(manifest["versions"])
    reopened = load_model(saved)
    assert (reopened.report, reopened.reading) == (model.report, model.reading)


def test_plain_state_keeps_its_types_and_its_sharing():
    shared = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    scalars = [np.float32(0.1), np.float64("inf"), np.uint64(2**63), np.str_("é"), np.True_]
    state = {"array": (1, [2.0, None, "x"]), "class": scalars, "z": [-np.inf, np.complex64(1j)]}
    encoder = Encoder()
    back = decode(json.loads(json.dumps(encoder.encode([state, shared, shared]))), encoder.arrays)
    assert repr(back[0]) == repr(state)
    assert len(encoder.arrays) == 2


def test_damage_anywhere_is_caught_or_harmless(saved, model):
    whole, X = saved.read_bytes(), model.profiles
    flips = [whole[:n] + bytes([whole[n] ^ 4]) + whole[n + 1 :] for n in range(0, len(whole), 13)]
    refused = 0
    for damaged in flips + [whole[:n] for n in range(0, len(whole), 97)]:
        saved.write_bytes(damaged)
        try:
            save_model(load_model(saved), saved)
        except InputError:
            refused += 1
        else:
            assert saved.read_bytes() == whole
    assert refused > 0.7 * len(flips)
    saved.write_bytes(whole)
    assert np.array_equal(load_model(saved).probabilities(X), model.probabilities(X))


@pytest.mark.parametrize(
    ("member", "old", "new", "seal", "message"),
    [
        ("manifest.json", '"format_version": 1', '"format_version": 2', False, "newer format"),
        ("manifest.json", '"c0"', '"c9"', False, "damaged: its checksum"),
        ("manifest.json", '"n_arrays": ', '"n_arrays": 99999999999', False, "damaged"),
        ("state.json", '"length_":6', '"length_":6000000000000', False, "damaged: its checksum"),
        ("arrays/0.npy", ",), }" + " " * 12, "000000000000,), }", False, "declares the shape"),
        ("state.json", '{"classifier"', "[" * 100_000, True, "damaged"),
        ("manifest.json", '"mtsc-dtw"', '"mtsc-other"', True, "needs the plugin 'mtsc-other'"),
        ("state.json", '"version":1', '"version":2', True, "newer release; upgrade mtsc-dtw"),
        ("state.json", '"length_"', '"__class__"', True, "reserved name"),
        ("state.json", '"starts"', '"begins"', True, "Packed differs"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_edited_file_gets_a_clear_message(saved, member, old, new, seal, message):
    rewrite(saved, member, lambda data: data.replace(old.encode(), new.encode()), seal)
    with pytest.raises(InputError, match=message):
        load_model(saved)


@pytest.mark.parametrize(
    "reference",
    [
        "this:Anything",
        "subprocess:Popen",
        "sklearn.preprocessing:StandardScaler",
        "mtsc_host.__main__:main",
        "mtsc_host.hooks:Entry",
        "mtsc_dtw.plugin:ClassifierEntry",
        "mtsc_dtw.packed:np",
        "mtsc_dtw.packed:Packed.of",
        "mtsc_tsml:JavaClassifier",
    ],
)
def test_a_file_can_name_only_plugins_state(saved, reference):
    rewrite(saved, "state.json", lambda s: s.replace(b"mtsc_dtw.packed:Packed", reference.encode()))
    with pytest.raises(InputError, match="it names"):
        load_model(saved)
    assert not {"this", "mtsc_host.__main__"} & set(sys.modules)


def test_a_missing_plugin_comes_with_its_install_command(saved, monkeypatch):
    monkeypatch.setattr(model_file, "trusted_packages", dict)
    with pytest.raises(InputError, match=r"pip install \./plugins/dtw"):
        load_model(saved)


def test_a_class_migrates_older_state(saved, model, monkeypatch):
    rewrite(saved, "state.json", lambda s: s.replace(b'"n_channels"', b'"a"'))
    rewrite(saved, "state.json", lambda s: s.replace(b'"normalise":false,', b""))

    def migrate_state(fields, version):
        old, new = {1: ("a", "b"), 2: ("b", "n_channels")}[version]
        return {new if name == old else name: value for name, value in fields.items()}

    monkeypatch.setattr(Packed, "state_version", 3, raising=False)
    monkeypatch.setattr(Packed, "migrate_state", staticmethod(migrate_state), raising=False)
    X = model.profiles
    assert np.array_equal(load_model(saved).probabilities(X), model.probabilities(X))


def test_a_failed_save_leaves_the_old_file(saved, model, monkeypatch):
    before = saved.read_bytes()
    for extra, message in ((print, "not plain data"), (StandardScaler(), "cannot be saved")):
        model.classifier.extra_ = extra
        with pytest.raises(MtscError, match=message):
            save_model(model, saved)
    del model.classifier.extra_

    def full_disk(*_, **__):
        raise OSError("no space left")

    monkeypatch.setattr(model_file.npy, "write_array", full_disk)
    with pytest.raises(OSError, match="no space"):
        save_model(replace(model, name="other"), saved)
    assert [(path, path.read_bytes()) for path in saved.parent.iterdir()] == [(saved, before)]
