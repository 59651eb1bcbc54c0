"""Layers before any model: fetching, deriving, exploring, and simulating on them."""
