"""The user's models, by name. Those that ship are always among them."""

import re
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from seamlight.core.storage import home, require_new_file, staged
from seamlight.errors import ModelError
from seamlight.models.file import SUFFIX, Model, read_model, write_model
from seamlight_resources import FOLDER

STARTER, PERMISSIVE = SHIPPED = "starter", "starter-permissive"
_LONGEST_NAME = 60


def installed() -> dict[str, Path]:
    shipped = {name: FOLDER / f"{name}{SUFFIX}" for name in SHIPPED}
    return shipped | {path.stem: path for path in sorted(_folder().glob(f"*{SUFFIX}"))}


def find_model(name_or_path: str | Path | None = None) -> Model:
    """A model by its name in the library or by its file; by default the active one."""
    wanted = active_name() if name_or_path is None else name_or_path
    library = installed()
    if isinstance(wanted, str) and wanted in library:
        return read_model(library[wanted])
    if not Path(wanted).exists():
        raise ModelError(
            f"there is no model file or library model called {wanted}; the library has {', '.join(library)}"
        )
    return read_model(Path(wanted))


def find_by_hash(sha256: str) -> Model | None:
    for path in installed().values():
        with suppress(ModelError):  # one damaged file must not hide the others
            if (model := read_model(path)).sha256 == sha256:
                return model
    return None


def active_name() -> str:
    marker = _folder() / "active"
    name = marker.read_text("utf-8") if marker.exists() else STARTER
    return name if name in installed() else STARTER


def activate(name: str) -> None:
    _require(name)
    with staged(_folder() / "active") as draft:
        draft.write_text(name, "utf-8")


def import_model(path: Path) -> str:
    """Copies a model file into the library under the file's name, and returns that name."""
    read_model(path)
    name = f"{path.stem}-imported" if path.stem in SHIPPED else path.stem
    _copy(path, _folder() / f"{name}{SUFFIX}")
    return name


def export_model(name: str, destination: Path) -> None:
    _copy(_require(name), destination)


def add_model(model: Model, name: str) -> Model:
    """Keeps a new model under a name of the user's choosing, which goes into its card too."""
    if not name or name != free_name(name):
        raise ModelError("the name is empty, too long or taken, or holds a character that a file name cannot")
    return write_model(_folder() / f"{name}{SUFFIX}", replace(model.card, name=name), model.tensors())


def free_name(wanted: str) -> str:
    """The nearest name that no model has, and that any system takes as a file name."""
    name = re.sub(r'[\\/:*?"<>|\x00-\x1f\ud800-\udfff]', " ", wanted)[:_LONGEST_NAME].strip(" .")
    taken = {each.casefold() for each in installed()}
    return next(each for each in chain([name], (f"{name} {n}" for n in count(2))) if each.casefold() not in taken)


def remove_model(name: str) -> None:
    if name in SHIPPED:
        raise ModelError(f"{name} ships with Seamlight and cannot be removed")
    _require(name).unlink()


def _copy(source: Path, destination: Path) -> None:
    require_new_file(destination)
    with staged(destination) as draft:
        shutil.copyfile(source, draft)


def _require(name: str) -> Path:
    if name not in installed():
        raise ModelError(f"the library has no model called {name}")
    return installed()[name]


def _folder() -> Path:
    return home() / "models"
