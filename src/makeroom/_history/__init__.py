"""A caller's message list, the plan for it, and the frame that stands in for its dropped part."""
