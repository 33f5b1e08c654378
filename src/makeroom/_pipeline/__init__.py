"""One call: make room, send, and recover from an overflow."""
