"""Runs Gourmet and its peers side by side. Uses the standard library only."""
