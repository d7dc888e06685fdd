"""Installs a lock, from the point where the machine has a Python."""
