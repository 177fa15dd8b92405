"""The installed commands, for tests that need a real process."""

import sys
from pathlib import Path

SEAMLIGHT, TORCHRUN = (str(Path(sys.executable).with_name(name)) for name in ("seamlight", "torchrun"))
