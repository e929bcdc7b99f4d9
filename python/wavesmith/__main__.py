"""The `wavesmith` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would run only once the command has finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["wavesmith", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
