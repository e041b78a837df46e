"""Networks of two-input shuffles that turn some vectors into others.

A vector is a list of the items in its lanes, where None is a lane that does not matter.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product

Vector = Sequence[Hashable | None]


@dataclass(frozen=True)
class Shuffle:
    """Lane `k` is lane `mask[k]` of the two inputs side by side, or anything if that is -1."""

    first: int
    second: int
    mask: tuple[int, ...]


class Network:
    """Vectors are numbered: first the sources, then each shuffle. `results` are the wanted ones."""

    def __init__(self, sources: Sequence[Vector], wanted: Sequence[Vector], lanes: int) -> None:
        self.shuffles: list[Shuffle] = []
        self.results = [0] * len(wanted)
        self._wanted, self._lanes = wanted, lanes
        self._vectors = [{item: lane for lane, item in enumerate(source)} for source in sources]
        self._connect(sources)

    def _connect(self, sources: Sequence[Vector]) -> None:
        ready = {tuple(source): number for number, source in enumerate(sources)}
        homes = self._homes(range(len(sources)))
        groups: dict[frozenset[int], list[int]] = {}
        for position, vector in enumerate(self._wanted):
            if tuple(vector) in ready:
                self.results[position] = ready[tuple(vector)]
            else:
                needs = frozenset(homes[item] for item in vector if item is not None)
                groups.setdefault(needs, []).append(position)
        for needs, group in groups.items():
            self._make(group, sorted(needs))

    def _homes(self, sources: Sequence[int]) -> dict[Hashable, int]:
        return {item: source for source in reversed(sources) for item in self._vectors[source]}

    def _shuffle(self, first: int, second: int, vector: Vector) -> int:
        left, right = self._vectors[first], self._vectors[second]
        mask = [
            -1 if item is None else left[item] if item in left else self._lanes + right[item]
            for item in vector
        ]
        if all(lane in (-1, position) for position, lane in enumerate(mask)):
            return first
        self.shuffles.append(Shuffle(first, second, (*mask, *[-1] * (self._lanes - len(mask)))))
        self._vectors.append({item: lane for lane, item in enumerate(vector)})
        return len(self._vectors) - 1

    def _make(self, group: list[int], sources: list[int]) -> None:
        """Halve the group, and for each half merge the sources in pairs: a butterfly."""
        homes = self._homes(sources)
        if len(group) == 1 or len(sources) <= 2:
            for position in group:
                self.results[position] = self._gather(self._wanted[position], homes)
            return
        for half in (group[: len(group) // 2], group[len(group) // 2 :]):
            items = dict.fromkeys(
                item for position in half for item in self._wanted[position] if item is not None
            )
            used = list(dict.fromkeys(homes[item] for item in items))
            if len(half) > 1:
                pairs: list[list[Hashable]] = [[] for _ in range(0, len(used), 2)]
                pair_of = {source: order // 2 for order, source in enumerate(used)}
                for item in items:
                    pairs[pair_of[homes[item]]].append(item)
                used = [
                    v
                    for k, pair in enumerate(pairs)
                    for v in self._merged(used[2 * k : 2 * k + 2], pair)
                ]
            self._make(half, used)

    def _merged(self, pair: list[int], items: Vector) -> list[int]:
        return (
            pair
            if len(pair) == 1 or len(items) > self._lanes
            else [self._shuffle(pair[0], pair[1], items)]
        )

    def _gather(self, vector: Vector, homes: dict[Hashable, int]) -> int:
        """Bring one more source at a time into the lanes that it ends up in."""
        order = {
            source: k
            for k, source in enumerate(dict.fromkeys(homes[i] for i in vector if i is not None))
        }
        made, *others = order
        for source in others or [made]:
            so_far = [None if i is None or order[homes[i]] > order[source] else i for i in vector]
            made = self._shuffle(made, source, so_far)
        return made


class Blends(Network):
    """For a shear, where the 2^k lanes of each wanted vector come from successive sources."""

    def _connect(self, sources: Sequence[Vector]) -> None:
        self.results = self._blend(self._wanted, self._homes(range(len(sources))), self._lanes // 2)
        # LLVM 22 may abort if a masked store has open lanes.
        for number, shuffle in enumerate(self.shuffles):
            mask = (lane if lane >= 0 else k for k, lane in enumerate(shuffle.mask))
            self.shuffles[number] = replace(shuffle, mask=tuple(mask))

    def _blend(self, wanted: Sequence[Vector], homes: dict[Hashable, int], bit: int) -> list[int]:
        """Split each vector by a bit of its lanes. Halves from the same sources share a vector."""
        if not bit:
            return [self._gather(vector, homes) for vector in wanted]
        shared: list[dict[int, Hashable]] = []
        latest: dict[frozenset[int], int] = {}
        parts: list[list[int]] = [[] for _ in wanted]
        for (position, vector), side in product(enumerate(wanted), (0, bit)):
            half = {
                k: item for k, item in enumerate(vector) if k & bit == side and item is not None
            }
            if needs := frozenset(homes[item] for item in half.values()):
                if needs not in latest or not shared[latest[needs]].keys().isdisjoint(half):
                    latest[needs] = len(shared)
                    shared.append({})
                shared[latest[needs]].update(half)
                parts[position].append(latest[needs])
        halves = [[lanes.get(k) for k in range(self._lanes)] for lanes in shared]
        made = self._blend(halves, homes, bit // 2)
        return [self._shuffle(made[own[0]], made[own[-1]], v) for own, v in zip(parts, wanted)]
