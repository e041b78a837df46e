"""Plans loop nests: their order, their tiles and the shuffles that fill vector registers."""
