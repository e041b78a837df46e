"""The rules of `lower_synonyms`."""
