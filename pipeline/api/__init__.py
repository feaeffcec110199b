"""The Python API, which `pocketzero` itself exports and the command line calls. See docs/python.md.

Nothing here prints, or changes the caller's process. Messages go to the logger `pocketzero`.
"""
