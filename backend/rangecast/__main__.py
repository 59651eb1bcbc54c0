"""The `rangecast` command, with what must be set for the whole process before it imports."""

import atexit
import gc
import os


def start() -> None:
    # Work is divided among our own threads. Each BLAS would start a team that spins as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make half a million lasting objects, which the collector would search again
    # and again as they load, and several times more at the exit.
    gc.set_threshold(5000, 20, 20)
    atexit.register(gc.freeze)

    from rangecast.cli.main import main

    main()


if __name__ == "__main__":
    start()
