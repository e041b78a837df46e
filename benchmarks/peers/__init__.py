"""The other compilers that the benchmarks run."""
