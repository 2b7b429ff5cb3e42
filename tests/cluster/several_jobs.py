"""Runs several command lines of bloomgate-spark in one JVM, which takes longer to start than they do to run."""

import contextlib
import io
import json
import sys
from pathlib import Path

import bloomgate_spark


def outcome(arguments):
    """The exit status and the messages; an exception is status 1, as it is for Python."""
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        try:
            return bloomgate_spark.main(arguments), messages.getvalue()
        except Exception as error:
            return 1, str(error)


if __name__ == "__main__":
    jobs = json.loads(sys.argv[1])
    Path("outcomes.json").write_text(json.dumps({name: outcome(arguments) for name, arguments in jobs.items()}))
