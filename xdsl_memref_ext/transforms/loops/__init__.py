"""Reads loop nests from the IR, and writes the code of their plans."""
