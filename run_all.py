"""Regenerate every figure and table of both papers. `--help` lists the options."""

import sys

from cellmotility.cli import app

if __name__ == "__main__":
    app(["reproduce", *sys.argv[1:]])
