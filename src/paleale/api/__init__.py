"""The jobs that join an experiment to its launcher or its picture."""
