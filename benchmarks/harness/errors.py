"""The one failure that the harness reports and survives."""


class CannotRunError(Exception):
    """A side cannot run here. The message says why, and takes its place in the table."""
