import sys
from pathlib import Path

if __name__ == "__main__":
    # `python -m` searches the working folder first, where a user's train.py would hide the package.
    if Path(sys.path[0]) == Path.cwd() != Path(__file__).parent.parent:
        del sys.path[0]
    from tracefit.cli import app

    app(prog_name="tracefit")
