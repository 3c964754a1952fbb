"""Collect cases from their text, whatever the file format, and check their shapes."""

from pathlib import Path

import numpy as np

from mtsc_host.arrays import Cases, Floats, Ints
from mtsc_host.data.numbers import BLOCK, parse_number, parse_numbers
from mtsc_host.errors import InputError
from mtsc_host.wording import count


class CaseReader:
    """`channels` and `length` are what a header declares. Without one, the first case decides."""

    def __init__(
        self, path: Path, channels: int | None, length: int | None, *, equal_lengths: bool
    ) -> None:
        self._path = path
        self._channels, self._length, self._equal_lengths = channels, length, equal_lengths
        self._channels_from = "the header declares" if channels else "earlier rows have"
        self._length_from = "the header declares" if length else "earlier rows have"
        self._waiting: dict[int, str] = {}
        self._waiting_size = 0
        self._values, self._count = np.empty(0), 0
        self._lengths: list[Ints] = []

    def add(self, line: int, text: str) -> None:
        """Take one case, with commas between its values and colons between its channels."""
        self._waiting[line] = text
        self._waiting_size += len(text) + 1
        if self._waiting_size >= BLOCK:
            self._parse_waiting()

    def finish(self, data_line: int) -> Cases:
        self._parse_waiting()
        if not self._lengths or self._channels is None:
            raise InputError(self._path, data_line, "there are no cases after this line")
        self._values.resize(self._count, refcheck=False)
        values, lengths = self._values, np.concatenate(self._lengths)
        if (lengths == lengths[0]).all():
            return values.reshape(len(lengths), self._channels, -1)
        cases = np.split(values, np.cumsum(lengths[:-1]) * self._channels)
        return [case.reshape(self._channels, -1) for case in cases]

    def _parse_waiting(self) -> None:
        if not self._waiting:
            return
        try:
            self._lengths.append(self._parse("\n".join([*self._waiting.values(), ""])))
        except ValueError:
            for line, text in self._waiting.items():
                if cause := self._fault(text):
                    raise InputError(self._path, line, cause) from None
            raise
        self._waiting, self._waiting_size = {}, 0

    def _parse(self, text: str) -> Ints:
        """Store the values of many cases and return their lengths, or raise without saying why."""
        blocks = []
        for values, separators in parse_numbers(text):
            self._store(values, min(len(text), BLOCK))
            blocks.append(separators)
        separators = np.concatenate(blocks)
        channel_ends = np.flatnonzero(separators != ord(","))
        channels = np.diff(np.flatnonzero(separators[channel_ends] == ord("\n")), prepend=-1)
        lengths = np.diff(channel_ends, prepend=-1)
        self._settle(int(channels[0]), int(lengths[0]))
        if (channels != self._channels).any():
            raise ValueError("wrong number of channels")
        lengths = lengths.reshape(len(channels), -1)
        if (lengths != (self._length or lengths[:, :1])).any():
            raise ValueError("wrong length")
        return lengths[:, 0].astype(np.int64)

    def _store(self, values: Floats, characters: int) -> None:
        """Fill one buffer. Its size comes from the first block, since a header may be wrong."""
        end = self._count + len(values)
        if not self._count:
            blocks_in_file = max(self._path.stat().st_size / characters, 1)
            self._values = np.empty(int(1.1 * len(values) * blocks_in_file))
        elif end > len(self._values):
            self._values.resize(end + end // 8, refcheck=False)
        self._values[self._count : end] = values
        self._count = end

    def _settle(self, channels: int, length: int) -> None:
        self._channels = self._channels or channels
        if self._equal_lengths:
            self._length = self._length or length

    def _fault(self, text: str) -> str | None:
        channels = [channel.split(",") for channel in text.split(":")]
        try:
            for channel in channels:
                for word in channel:
                    parse_number(word)
        except ValueError as error:
            return str(error)
        n_channels, length = len(channels), len(channels[0])
        self._settle(n_channels, length)
        if n_channels != self._channels:
            return f"{count(n_channels, 'channel')}, but {self._channels_from} {self._channels}"
        for number, channel in enumerate(channels, 1):
            if len(channel) != length:
                return f"channel {number} has length {len(channel)}, but channel 1 has {length}"
        if self._length not in (None, length):
            return f"{length} values, but {self._length_from} a length of {self._length}"
        return None


def unpadded_lengths(X: Cases) -> Ints:
    """Each case's length without the time points at its end that no channel has a value for."""
    lengths = [case.shape[1] for case in X]
    for row, case in enumerate(X):
        if case[0, -1] != case[0, -1]:
            lengths[row] = np.flatnonzero(~np.isnan(case).all(axis=0)).max(initial=-1) + 1
    return np.array(lengths, dtype=np.int64)


def cut(X: Cases, lengths: Ints) -> Cases:
    """Shorten each case to its length. One with no values at all keeps a single gap."""
    lengths = np.maximum(lengths, 1)
    if isinstance(X, np.ndarray) and (lengths == lengths[0]).all():
        return np.ascontiguousarray(X[:, :, : lengths[0]])
    return [np.ascontiguousarray(case[:, :n]) for case, n in zip(X, lengths, strict=True)]
