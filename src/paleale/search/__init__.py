"""Counting the states that a game can reach."""
