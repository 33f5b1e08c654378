"""Recognises the errors that a smaller request would cure."""
