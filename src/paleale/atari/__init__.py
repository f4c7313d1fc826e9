"""The games, the engines that run them, and the episode rules above the engines."""
