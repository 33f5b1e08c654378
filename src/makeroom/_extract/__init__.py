"""Finds what must be carried exactly, and what must not be: values, instructions and credentials."""
