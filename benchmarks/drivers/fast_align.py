"""Trains fast_align both ways, with its recommended -d -o -v: INPUT, then two files to write."""

import sys

import systran_align

systran_align.generate_alignment_probabilities(
    *sys.argv[1:], favor_diagonal=True, optimize_tension=True, variational_bayes=True
)
