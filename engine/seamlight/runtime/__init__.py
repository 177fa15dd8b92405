"""Where work runs: the worker process, threads and compiled networks."""
