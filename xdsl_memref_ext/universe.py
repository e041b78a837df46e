"""What `xdsl-opt` finds through the `xdsl.universe` entry point. Nothing loads until it is used."""

from xdsl.universe import Universe

lazy from xdsl_memref_ext.backend.target import LLVMTarget
lazy from xdsl_memref_ext.syntax.frontend import MemRefExtFrontend
lazy from xdsl_memref_ext.transforms.expand_views import ExpandViewsPass
lazy from xdsl_memref_ext.transforms.fold_views import FoldViewsPass
lazy from xdsl_memref_ext.transforms.insert_checks import InsertChecksPass
lazy from xdsl_memref_ext.transforms.normalize import NormalizePass
lazy from xdsl_memref_ext.transforms.optimize_loops import OptimizeLoopsPass
lazy from xdsl_memref_ext.transforms.to_llvm import ToLLVMPass
lazy from xdsl_memref_ext.transforms.verify import VerifyPass

UNIVERSE = Universe(
    all_frontends={"memref-ext": lambda: MemRefExtFrontend},
    all_passes={
        "memref-ext-verify": lambda: VerifyPass,
        "memref-ext-normalize": lambda: NormalizePass,
        "memref-ext-fold-views": lambda: FoldViewsPass,
        "memref-ext-expand-views": lambda: ExpandViewsPass,
        "memref-ext-insert-checks": lambda: InsertChecksPass,
        "memref-ext-optimize-loops": lambda: OptimizeLoopsPass,
        "memref-ext-to-llvm": lambda: ToLLVMPass,
    },
    all_targets={"memref-ext-llvm": lambda: LLVMTarget},
)
