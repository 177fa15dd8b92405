# The desktop bundle, for the system that builds it: `make bundle`. Only Linux has been tried.

import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from seamlight_resources import FOLDER

HERE = Path(SPECPATH)
OURS = ("seamlight", "seamlight_app", "seamlight_resources")

icon, reader = str(Path(workpath, "icon.png")), QImageReader(str(FOLDER / "icon.svg"))
reader.setScaledSize(QSize(512, 512))
reader.read().save(icon)

# The wheels of PySide6 and c2pa-python, and the FFmpeg inside PyAV's, come without the texts of their licences.
texts = Path(os.environ.get("LICENCE_TEXTS", "/usr/share/common-licenses"))
licences = [texts / name for name in ("Apache-2.0", "GPL-2", "GPL-3", "LGPL-2.1", "LGPL-3", "MPL-2.0")]
if missing := [path.name for path in licences if not path.is_file()]:
    sys.exit(f"A bundle must carry {', '.join(missing)}: set LICENCE_TEXTS to a folder that holds them.")

# The metadata gives the versions that each run records, and carries the other libraries' licences.
datas = copy_metadata("seamlight", recursive=True)
for package in ("seamlight_resources", "noto_cjk_sans_jp_regular"):
    datas += collect_data_files(package)

analysis = Analysis(
    [str(HERE / "launcher.py")],
    datas=datas,
    # These load their plug-ins by path, where PyInstaller cannot see it.
    binaries=[
        library
        for package in ("openvino", "c2pa", "torchvision")
        for library in collect_dynamic_libs(package, search_patterns=["*.so", "*.so.*", "*.dll", "*.dylib", "*.pyd"])
    ],
    hiddenimports=[name for package in (*OURS, "openvino.frontend") for name in collect_submodules(package)]
    + ["matplotlib.backends.backend_agg", "noto_cjk_sans_jp_regular", "_cffi_backend"],
    excludes=["openvino_telemetry", "triton", "tkinter", "pytest", "hypothesis", "mypy"],
    module_collection_mode={"seamlight": "pyz+py"},  # a converted model is cached under the hash of its source
)
archive = PYZ(analysis.pure)
# On Windows and macOS a program either has a console or opens without one, so there are two.
consoles = {"seamlight": True} if sys.platform == "linux" else {"seamlight-window": False, "seamlight": True}
programs = [
    EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=icon if len(consoles) > 1 else None,
    )
    for name, console in consoles.items()
]
bundle = COLLECT(*programs, analysis.binaries, analysis.datas, name="seamlight", upx=False)

extras = [HERE.parent / "LICENSE", HERE.parent / "docs" / "installing.md"]
if sys.platform == "linux":
    extras += [FOLDER / "icon.svg", HERE / "seamlight.desktop", HERE / "add-to-menu.sh"]
for path in extras:
    shutil.copy(path, Path(DISTPATH, "seamlight"))
Path(DISTPATH, "seamlight", "licences").mkdir(exist_ok=True)
for path in licences:
    shutil.copy(path, Path(DISTPATH, "seamlight", "licences"))
if sys.platform == "darwin":
    plist = {"CFBundleExecutable": "seamlight-window", "LSBackgroundOnly": False}
    BUNDLE(bundle, name="Seamlight.app", icon=icon, version=version("seamlight"), info_plist=plist)
