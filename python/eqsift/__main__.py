"""`python -m eqsift` is the `eqsift` command."""

from eqsift.cli import main

if __name__ == "__main__":
    main()
