"""Layers of a project, and the lab's library."""
