"""SHA256SUMS, in the form that `sha256sum -c` reads."""

from pathlib import Path

from seamlight.core.storage import sha256_of

NAME = "SHA256SUMS"
_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db"}


def write(folder: Path) -> None:
    (folder / NAME).write_bytes(_listing(_hashes(folder)))


def problems(folder: Path) -> list[str]:
    if not (folder / NAME).is_file():
        return [f"{NAME} is missing: this is not a whole Seamlight report"]
    stated, actual = (folder / NAME).read_bytes(), _hashes(folder)
    listed = {line[66:]: line[:64] for line in stated.decode(errors="replace").splitlines()}
    found = [f"{name} is missing" for name in listed if name not in actual]
    found += [f"{name} is not listed in {NAME}" for name in actual if name not in listed]
    found += [f"{name} does not match its hash" for name in actual if listed.get(name, actual[name]) != actual[name]]
    return found or ([] if stated == _listing(actual) and actual else [f"{NAME} was altered"])


def verified(folder: Path) -> str:
    """What to say where there are no problems."""
    return f"Verified: every file matches {NAME}, whose SHA-256 is {sha256_of(folder / NAME)}"


def _hashes(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file() and path.name not in _LEFT_BY_FILE_MANAGERS)
    return {path.relative_to(folder).as_posix(): sha256_of(path) for path in files if path != folder / NAME}


def _listing(hashes: dict[str, str]) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(hashes.items())).encode(errors="replace")
