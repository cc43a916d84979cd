import subprocess
import sys


def test_help_imports_no_heavy_library():
    code = "import sys, eqsift.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "sklearn", "rich"} & set(loaded.split())
