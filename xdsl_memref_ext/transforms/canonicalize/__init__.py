"""The patterns that xDSL's `canonicalize` runs on the view ops, one family to a file.

A rewrite may drop a run-time check only where no access can go out of bounds without it.
"""

from xdsl_memref_ext.transforms.canonicalize import casts, chains, constants, queries, reshapes
from xdsl_memref_ext.transforms.canonicalize.draft import ApplyRules

PATTERNS = (
    ApplyRules(casts.RULES, constants.RULES, chains.RULES, reshapes.RULES, queries.RULES),
    casts.FoldCastIntoAccesses(),
    queries.FoldForeignQueries(),
    queries.FoldStaticMetadata(),
)
