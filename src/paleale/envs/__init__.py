"""Gymnasium environments and wrappers."""
