"""Edits that need no model: what to shorten, in which order, and what to leave in its place."""
