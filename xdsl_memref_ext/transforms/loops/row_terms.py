"""Computes the terms of a fold, a search or a scan, with lanes that lie along the rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from xdsl.ir import SSAValue

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.tiles import Tile
from xdsl_memref_ext.transforms.loops.body import Body, needed_for, operands_of, results_of
from xdsl_memref_ext.transforms.loops.tile_body import TileBody
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter

Named = dict[int, SSAValue]


def across_rows(schedule: Schedule) -> Schedule:
    """The schedule for the rest of the body, which has one lane for each row."""
    tile = replace(schedule.tile, shape=(*schedule.tile.shape[:-1], 1))
    return replace(schedule, tile=tile, prefetch={})


class RowTerms(TileBody):
    """It has a register for each row, and runs the steps for `names` and any `stores`."""

    def __init__(
        self,
        emit: PointerEmitter,
        schedule: Schedule,
        body: Body,
        names: Sequence[int],
        uniforms: Named,
        *,
        stores: bool = False,
    ) -> None:
        tile, steps = schedule.tile, needed_for(body.inner, names, stores=stores)
        nest, lanes = tile.nest, tile.shape[-1]
        along = Tile(nest, tile.shape, nest.rank, lanes, lead=nest.rank - 1, masks=tile.masks)
        super().__init__(emit, replace(schedule, tile=along), Body(inner=steps), uniforms)
        used = {*names, *(name for step in steps for name in operands_of(step))}
        self._outer_names = sorted(used.difference(uniforms, *map(results_of, steps)))
        self._kept: list[int] = []

    def start_row(self, origin: Sequence[Num]) -> None:
        """Load what stays the same along the rows, for each `compute` until the next start."""
        self.origin = list(origin)
        self._kept = [k for k, s in enumerate(self.nest.streams) if s.strides[-1] == 0]
        self._flush(self._kept)
        self._fetch(self.body.inner, self.tile.instances, self._kept)

    def compute(self, origin: Sequence[Num], across: Named) -> Sequence[Named]:
        """The values in `across` have one lane for each row, or are scalars for a single row."""
        self.origin = list(origin)
        for (row, values), name in product(enumerate(self.values), self._outer_names):
            if len(self.values) == 1:
                values[name] = self.memory.spread(across[name])
            else:
                values[name] = self.memory.shuffle(
                    across[name], across[name], [row] * self.tile.lanes
                )
        self._run(self.body.inner, self.tile.instances)
        self._flush([k for k in range(len(self.nest.streams)) if k not in self._kept])
        return self.values
