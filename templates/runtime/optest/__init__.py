"""The op test."""
