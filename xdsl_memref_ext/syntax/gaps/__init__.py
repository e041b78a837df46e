"""What xDSL lacks to read and print each host dialect as MLIR does, a file per dialect."""
