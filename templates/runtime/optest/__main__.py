"""Lets the folder be run as a program: python share/dsrecipe/optest."""

import os
import sys

if __name__ == "__main__":
    if not __package__:  # Python has put this folder on the path, where its triton.py would hide Triton
        sys.path[0] = os.path.dirname(os.path.abspath(sys.path[0]))

    from optest.main import main

    sys.exit(main())
