"""Save and load a model."""

import hashlib
import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from sklearn.base import BaseEstimator

from mtsc_host import InputError, MtscError
from mtsc_host.arrays import Array
from mtsc_host.files import PathLike, replacing
from mtsc_host.first_party import PLUGINS
from mtsc_host.registry import installed
from mtsc_recordings import archives
from mtsc_recordings.model import Model
from mtsc_recordings.reading.recordings import Reading
from mtsc_recordings.saving.classes import trusted_packages
from mtsc_recordings.saving.codec import Encoder, decode

FORMAT = "mtsc-model"
FORMAT_VERSION = 1
#: Parsed JSON takes many times the room of its text.
MOST_JSON_BYTES = 1 << 26

_MANIFEST, _STATE, _DIGEST = "manifest.json", "state.json", "sha256.txt"


def save_model(model: Model, path: PathLike) -> None:
    """Create or replace `path`, atomically. One model always gives the same bytes."""
    encoder = Encoder()
    state = {
        "classifier": encoder.encode(model.classifier),
        "profiles": encoder.encode(model.profiles),
    }
    libraries = {name: version(name) for name in ("mtsc-recordings", "mtsc-host", "numpy")}
    preprocessing = asdict(model.reading)
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "classifier": model.name,
        "classes": model.classes,
        "channel_names": preprocessing.pop("channels"),
        "preprocessing": preprocessing,
        "plugins": sorted(encoder.plugins),
        "versions": {"python": platform.python_version(), **libraries, **encoder.plugins},
        "report": model.report,
        "n_arrays": len(encoder.arrays),
    }
    texts = {
        _MANIFEST: json.dumps(manifest, indent=1, allow_nan=False).encode(),
        _STATE: json.dumps(state, separators=(",", ":"), allow_nan=False).encode(),
    }
    if max(map(len, texts.values())) > MOST_JSON_BYTES:
        raise MtscError("the model cannot be saved: too much of its state lies outside arrays")
    texts[_DIGEST] = _digest(texts[_MANIFEST], texts[_STATE], encoder.arrays)
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        for name, text in texts.items():
            archive.writestr(ZipInfo(name), text)
        for number, array in enumerate(encoder.arrays):
            member = ZipInfo(f"arrays/{number}.npy")
            member.file_size = array.nbytes  # So that zipfile knows when it needs 64-bit sizes.
            with archive.open(member, "w") as file:
                npy.write_array(file, array, allow_pickle=False)


def load_model(path: PathLike) -> Model:
    """Every byte is checked before any state is rebuilt, since compiled kernels check no bounds."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(path, None, "there is no such model file")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise InputError(path, None, "this is not a model file; `mtsc fit` writes those")
    try:
        with archives.open_zip(path) as archive:
            manifest_text = _text(archive, _MANIFEST)
            manifest = json.loads(manifest_text)
            _check_format(manifest)
            state_text = _text(archive, _STATE)
            names = (f"arrays/{number}.npy" for number in range(manifest["n_arrays"]))
            arrays = [archives.read_member(archive, name) for name in names]
            if _digest(manifest_text, state_text, arrays) != _text(archive, _DIGEST):
                raise ValueError("its checksum does not match")
        _check_plugins(manifest)
        return _rebuild(manifest, json.loads(state_text), arrays)
    except MtscError as error:
        raise InputError(path, None, f"this model cannot be opened: {error}") from None
    except (*archives.DAMAGE, AttributeError, IndexError) as error:
        raise InputError(path, None, f"this model file is damaged: {error}") from None


def _text(archive: ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        raise ValueError(f"it has no {name}")
    with archive.open(name) as file:
        text = file.read(MOST_JSON_BYTES + 1)
    if len(text) > MOST_JSON_BYTES:
        raise ValueError(f"{name} is past the limit of {MOST_JSON_BYTES:,} bytes")
    return text


def _digest(manifest: bytes, state: bytes, arrays: list[Array]) -> bytes:
    digest = hashlib.sha256(manifest + state)
    for array in arrays:
        digest.update(json.dumps([array.dtype.descr, array.shape]).encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest().encode()


def _check_format(manifest: dict[str, Any]) -> None:
    if manifest["format"] != FORMAT or manifest["format_version"] < 1:
        raise ValueError("its manifest is not a model's")
    if (found := manifest["format_version"]) > FORMAT_VERSION:
        raise MtscError(
            f"it has the newer format version {found}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade mtsc-recordings"
        )


def _check_plugins(manifest: dict[str, Any]) -> None:
    present = {plugin.name for plugin in trusted_packages().values()}
    for name in manifest["plugins"]:
        if why := installed().broken.get(name):
            raise MtscError(f"it needs the plugin {name}, which failed to load: {why}")
        if name not in present:
            known = name in PLUGINS
            hint = f": in the mtsc repository, `pip install ./{PLUGINS[name][0]}`" if known else ""
            raise MtscError(f"it needs the plugin {name[:100]!r}, which is not installed{hint}")


def _rebuild(manifest: dict[str, Any], state: dict[str, Any], arrays: list[Array]) -> Model:
    classifier, profiles = decode(state["classifier"], arrays), decode(state["profiles"], arrays)
    classes, channels = tuple(manifest["classes"]), manifest["channel_names"]
    if not (
        isinstance(classifier, BaseEstimator)
        and sorted(map(str, classifier.classes_)) == sorted(classes)
        and profiles.shape[:2] == (len(classes), len(channels or profiles[0]))
    ):
        raise ValueError("its manifest and its state disagree")
    reading = Reading(channels=channels, **manifest["preprocessing"])
    return Model(classifier, manifest["classifier"], classes, reading, profiles, manifest["report"])
