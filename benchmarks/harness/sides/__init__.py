"""One module per program under test: how to give it a job and read its figures."""
