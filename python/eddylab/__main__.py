"""The command line."""

import signal
import sys

from . import _native


def main() -> None:
    # Ctrl-C ends a command at once, as it does the program that cargo builds.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(sys.argv[1:]))


if __name__ == "__main__":
    main()
