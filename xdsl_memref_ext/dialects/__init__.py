"""Ops, their verifiers, and what they mean in the view algebra."""
