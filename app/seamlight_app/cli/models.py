"""seamlight models"""

import json
from argparse import Namespace
from dataclasses import replace

import msgspec

from seamlight.core.storage import require_new_file
from seamlight.errors import ModelError
from seamlight.models import library
from seamlight.models.backbones import export_autoencoder, import_backbones, is_backbone
from seamlight.models.file import read_model
from seamlight.reports import wording
from seamlight_app.cli.main import DONE
from seamlight_app.cli.terminal import ProgressDisplay, plain, print_table
lazy from seamlight.models.networks import load_network, save_network


def run(arguments: Namespace) -> int:
    match arguments.action:
        case "show":
            model = library.find_model(arguments.model)
            print(
                json.dumps(
                    {"path": str(model.path), "sha256": model.sha256, **msgspec.to_builtins(model.card)}, indent=2
                )
            )
        case "import" if arguments.path.is_dir() or is_backbone(arguments.path):
            print("Imported", ", ".join(backbone.hub_id for backbone in import_backbones(arguments.path)))
        case "import":
            name = library.import_model(arguments.path)
            print(f"Imported {plain(name)}. Choose it with --model, or with `seamlight models use`.")
        case "use":
            library.activate(arguments.name)
        case "remove":
            library.remove_model(arguments.name)
        case "pack":
            _pack(arguments)
        case _:
            print_table(("Name", "SHA-256", "Review threshold", "Description"), map(_row, library.installed()))
    return DONE


def _row(name: str) -> tuple[str, ...]:
    title = f"{name} (active)" if name == library.active_name() else name
    try:
        model = read_model(library.installed()[name])
    except ModelError as error:
        return title, "", "", str(error)
    limits = model.card.thresholds
    threshold = wording.number(limits.upper) + ("" if limits.validated else " (unvalidated)")
    return title, model.sha256[:12], threshold, model.card.description


def _pack(arguments: Namespace) -> None:
    model = library.find_model(arguments.model)
    require_new_file(arguments.out)
    with ProgressDisplay() as display:
        if arguments.autoencoder:
            export_autoencoder(arguments.autoencoder, display)
        packed = save_network(arguments.out, load_network(model, display), replace(model.card, self_contained=True))
    print(f"Wrote {plain(packed.path)}, SHA-256 {packed.sha256}")
    if arguments.autoencoder:
        print(f"Wrote {plain(arguments.autoencoder)}. Import it as you do the model.")
