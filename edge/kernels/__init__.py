"""How kernels are compiled and stored, and the byte arithmetic and planes that they share."""
