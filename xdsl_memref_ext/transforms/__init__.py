"""Passes and rewrite patterns."""
