"""Compiles the ops and extensions into wheels."""
