"""Trials recorded in logs and tables, read into one history for each fit. Needs no JAX."""
