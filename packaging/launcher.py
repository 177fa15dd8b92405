"""The bundle's entry point. A bundle has no Python to start workers with, so it answers to their arguments itself."""

import multiprocessing
import sys

from seamlight.runtime.worker import CHILD_ARGUMENTS, serve
from seamlight_app.cli.main import main

multiprocessing.freeze_support()  # libraries start helpers of their own this way
if sys.argv[1 : 1 + len(CHILD_ARGUMENTS)] == CHILD_ARGUMENTS:
    del sys.argv[1 : 1 + len(CHILD_ARGUMENTS)]
    serve()
else:
    sys.exit(main())
