"""The C++ engine, and the Python that compiles and calls it."""
