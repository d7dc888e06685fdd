"""Lets this folder be run as a program, with its modules still those of a package."""

import os
import sys

if __name__ == "__main__":
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    from install.main import main

    main()
