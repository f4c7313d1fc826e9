"""The learners, the index of features seen, and the frozen agent."""
