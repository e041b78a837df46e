"""Loading compiled code and calling it from Python."""
