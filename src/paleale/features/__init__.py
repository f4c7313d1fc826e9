"""Screens to primitives, and primitives to pairs."""
