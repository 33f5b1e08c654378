"""The ways to change a request. Each takes a draft and a budget, and returns a plan."""
