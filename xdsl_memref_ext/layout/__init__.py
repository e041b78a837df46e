"""View algebra and loop-nest planning, on numbers alone: no xDSL and no LLVM."""
