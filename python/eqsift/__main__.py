"""The `eqsift` command as a process of its own, which `python -m eqsift` also starts."""

import io
import sys

from eqsift.cli import main


class _WithoutPandas:
    """Arrow imports pandas if it can. The command has no use for it, and it doubles the start-up."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the eqsift command runs without pandas", name=name)


def run() -> None:
    """Run the command that `sys.argv` names."""
    sys.meta_path.insert(0, _WithoutPandas)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As on standard error: Windows gives redirected output an encoding that lacks Greek letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    main(prog_name="eqsift")


if __name__ == "__main__":
    run()
