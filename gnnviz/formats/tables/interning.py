"""Numbers millions of short names, several times as fast as Arrow's `dictionary_encode`.

Arrow looks names up one by one, and waits for memory at each. Here a whole batch probes an
open-addressing table at once, so that the waits overlap. Names are compared in full.
"""

import numpy as np
import pyarrow as pa

from gnnviz.core.arrays import Array, Indices
from gnnviz.formats.tables.table import Cells

LONGEST_NAME = 64
"""In bytes. Every name is padded to the longest, so a longer one is left to Arrow."""
_BATCH = 1 << 15
_FILLER = 0xFF
"""Pads names: UTF-8 never uses this byte."""
_ODD = np.uint64(0x9E3779B97F4A7C15)


class NameTable:
    def __init__(self, longest: int) -> None:
        self._width = max(-(-longest // 8), 1) * 8
        self._count = 0
        # Row 0 stands for no name, so that a fresh table of zeros is empty.
        self._names: Array = np.zeros((1, self._width // 8), np.uint64)
        self._slots: Array = np.zeros(1, np.int32)
        beyond = np.arange(self._width) >= np.arange(self._width + 1)[:, None]
        self._padding = (beyond * np.uint8(_FILLER)).view(np.uint64)

    def codes(self, cells: Cells) -> Indices:
        """A code for each cell, from 0 and in no particular order; new names are added."""
        codes, done = np.empty(len(cells), np.int32), 0
        for chunk in cells.chunks:
            for start in range(0, len(chunk), _BATCH):
                words = self._words(chunk[start : start + _BATCH])
                self._make_room(len(words))
                codes[done : done + len(words)] = self._look_up(words) - 1
                done += len(words)
        return codes

    def names(self) -> pa.Array:
        padded = self._names[1 : self._count + 1].view(np.uint8)
        written = padded != _FILLER
        offsets = np.append(0, np.cumsum(written.sum(axis=1))).astype(np.int32)
        return pa.StringArray.from_buffers(
            self._count, pa.py_buffer(offsets), pa.py_buffer(padded[written])
        )

    def _words(self, cells: pa.Array) -> Array:
        """Each name as one row of 64-bit words."""
        _, offsets, data = cells.buffers()
        bounds = np.frombuffer(offsets, np.int32, len(cells) + 1, cells.offset * 4).astype(np.intp)
        text = data[bounds[0] : bounds[-1]].to_pybytes() + bytes(self._width)
        windows: Array = np.ndarray(
            len(text) - self._width + 1, f"V{self._width}", text, strides=(1,)
        )
        words = windows[bounds[:-1] - bounds[0]].view(np.uint64).reshape(len(cells), -1)
        words |= self._padding.take(np.diff(bounds), axis=0)
        return words

    def _home(self, words: Array) -> Indices:
        hashes = np.zeros(len(words), np.uint64)
        for word in words.T:
            hashes ^= word
            hashes ^= hashes >> np.uint64(32)
            hashes *= _ODD
        return (hashes >> np.uint64(65 - len(self._slots).bit_length())).view(np.int64)

    def _make_room(self, more: int) -> None:
        if self._count + more < len(self._names):
            return
        known = self._names[1 : self._count + 1]
        capacity = 2 << (self._count + more).bit_length()
        self._names = np.zeros((capacity, known.shape[1]), np.uint64)
        self._names[1 : self._count + 1] = known
        self._slots = np.zeros(2 * capacity, np.int32)
        codes, slots = np.arange(1, self._count + 1), self._home(known)
        while len(codes):
            free = self._slots[slots] == 0
            self._slots[slots[free]] = codes[free]
            lost = self._slots[slots] != codes
            codes, slots = codes[lost], self._next(slots[lost])

    def _next(self, slots: Indices) -> Indices:
        return (slots + 1) & (len(self._slots) - 1)

    def _look_up(self, words: Array) -> Indices:
        codes = np.empty(len(words), np.int32)
        rows, slots = np.arange(len(words)), self._home(words)
        while len(rows):
            found = self._slots.take(slots)
            if len(free := np.flatnonzero(found == 0)):
                found[free] = self._claim(slots[free], words, free)
            codes[rows] = found
            differences = self._names.take(found, axis=0) ^ words
            for word in differences.T[1:]:
                differences[:, 0] |= word
            taken = np.flatnonzero(differences[:, 0] != 0)
            rows, words, slots = rows[taken], words.take(taken, axis=0), self._next(slots[taken])
        return codes

    def _claim(self, slots: Indices, words: Array, rows: Indices) -> Indices:
        """Of the names that want one free slot, one gets it. Returns the slots' new codes."""
        self._slots[slots] = rows
        won = np.flatnonzero(self._slots[slots] == rows)
        first, self._count = self._count + 1, self._count + len(won)
        self._names[first : self._count + 1] = words.take(rows[won], axis=0)
        self._slots[slots[won]] = np.arange(first, self._count + 1)
        return self._slots[slots]
