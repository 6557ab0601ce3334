"""Marian's trainer, with this script's arguments as its command line."""

import shlex
import sys

import pymarian

if __name__ == "__main__":
    pymarian.Trainer(shlex.join(sys.argv[1:])).train()
