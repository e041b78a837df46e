"""The context, the parser, and what stock xDSL lacks to read MLIR text."""
