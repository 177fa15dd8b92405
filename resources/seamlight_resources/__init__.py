"""Files that ship with Seamlight: the starter detector, its recipe, the report template and the icon."""

from pathlib import Path

FOLDER = Path(__file__).parent
