"""The states that wait to be expanded, stored without the bytes that they share."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paleale.atari.engine import Bytes


class _Packed(NamedTuple):
    first: Bytes
    columns: NDArray[np.intp]  # Where any of the snapshots differs from the first.
    varying: Bytes

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


class Frontier:
    """A queue of snapshots, handed out in batches."""

    def __init__(self, batch_size: int) -> None:
        self.count = self.nbytes = 0
        self._batch_size = batch_size
        self._packed: deque[_Packed] = deque()
        self._loose: list[Bytes] = []
        self._loose_count = 0

    def add(self, snapshots: Bytes) -> None:
        self.count += len(snapshots)
        self._loose.append(snapshots)
        self._loose_count += len(snapshots)
        if self._loose_count >= 2 * self._batch_size:
            self._pack()

    def batches(self, size: int) -> Iterator[Bytes]:
        """Take out everything, in order, in batches of at most `size`."""
        while self._packed or self._loose_count:
            snapshots = self._unpack() if self._packed else self._take_loose()
            parts = -(-len(snapshots) // size)
            for part in range(parts):
                batch = snapshots[part * len(snapshots) // parts : (part + 1) * len(snapshots) // parts]
                self.count -= len(batch)
                yield batch

    def _take_loose(self) -> Bytes:
        snapshots = np.concatenate(self._loose)
        self._loose, self._loose_count = [], 0
        return snapshots

    def _pack(self) -> None:
        snapshots = self._take_loose()
        columns = np.flatnonzero(snapshots.min(axis=0) != snapshots.max(axis=0))
        self._packed.append(_Packed(snapshots[0].copy(), columns, snapshots.take(columns, axis=1)))
        self.nbytes += self._packed[-1].nbytes

    def _unpack(self) -> Bytes:
        packed = self._packed.popleft()
        self.nbytes -= packed.nbytes
        snapshots = np.tile(packed.first, (len(packed.varying), 1))
        snapshots[:, packed.columns] = packed.varying
        return snapshots
