"""Hands the report's data to Typst, and gets PDF/A back."""

import json
import shutil
from pathlib import Path
from typing import Any

import typst
from PIL import Image, ImageOps

from seamlight.errors import SeamlightError
from seamlight.reports.figures import FOLDER as FIGURES
from seamlight.reports.text import fonts, typesettable
from seamlight_resources import FOLDER

PDF = "report.pdf"
LOGO = f"{FIGURES}/logo.png"


def write_pdf(folder: Path, content: dict[str, Any]) -> None:
    """The template can read nothing outside `folder`."""
    template = Path(shutil.copyfile(FOLDER / "report.typ", folder / "report.typ"))
    data = {"content": json.dumps(_typesettable(content))}
    try:
        pdf = typst.compile(template, root=folder, font_paths=fonts(), sys_inputs=data, pdf_standards="a-2b")
    except typst.TypstError as error:
        raise SeamlightError(f"the report could not be typeset: {error.message}") from error
    template.unlink()
    assert isinstance(pdf, bytes)
    (folder / PDF).write_bytes(pdf)


def copy_logo(source: Path, folder: Path) -> None:
    try:
        with Image.open(source) as image:
            logo = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise SeamlightError(f"{source}: the logo cannot be read as a picture; use a PNG or JPEG") from error
    logo.thumbnail((900, 900))
    logo.save(folder / LOGO)


def _typesettable(value: Any) -> Any:
    if isinstance(value, str):
        return typesettable(value)
    if isinstance(value, dict):
        return {key: _typesettable(each) for key, each in value.items()}
    return [_typesettable(each) for each in value] if isinstance(value, list | tuple) else value
