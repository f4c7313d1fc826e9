"""What compiled code is built from: decorators, vectors, bit tricks and growing arrays."""
