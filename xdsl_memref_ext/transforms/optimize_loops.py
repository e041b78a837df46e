from dataclasses import dataclass

from xdsl.passes import ModulePass


def plan_in_place(module, target):
    pass


@dataclass(frozen=True)
class OptimizeLoopsPass(ModulePass):
    name = "memref-ext-optimize-loops"

    def apply(self, ctx, op):
        pass
