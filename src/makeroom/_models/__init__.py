"""Models on servers: their windows, token counts, and requests of our own to them."""
