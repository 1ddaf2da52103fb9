"""Runs commands under a cap on memory, and prints each one's exit status and message as JSON.

python -m tests.capped GIGABYTES '[["fit", ...], ...]'
"""

import io
import json
import resource
import sys
from contextlib import redirect_stderr, redirect_stdout

from pictopics.cli.main import main


def run(arguments):
    """The exit status, and what was said on standard error."""
    with redirect_stderr(io.StringIO()) as said, redirect_stdout(io.StringIO()):
        try:
            main(list(map(str, arguments)))
        except SystemExit as ending:
            return ending.code, said.getvalue()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (int(float(sys.argv[1]) * 2**30),) * 2)
    print(json.dumps([run(arguments) for arguments in json.loads(sys.argv[2])]))
