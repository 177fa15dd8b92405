"""Rebuilds a detector that ships: trains it, sets its thresholds, validates it, and writes its card.

    python packaging/build_starter.py DATA NAME

docs/model-card.md describes the folder DATA. No file is used for more than one of the three stages.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from seamlight.analysis.analyzer import Analyzer
from seamlight.core.progress import OnProgress
from seamlight.datasets.degradations import recompress
from seamlight.datasets.facesets import collect_faces
from seamlight.datasets.labelled import LabelledFile, read_labelled
from seamlight.evaluation import known_answer
from seamlight.evaluation.validation import Evaluation, evaluate
from seamlight.models.card import Validation
from seamlight.models.file import Model, write_model
from seamlight.models.library import PERMISSIVE, STARTER, installed
from seamlight.models.networks import load_network, save_network
from seamlight.reports import wording
from seamlight.training.job import held_out_files, train
from seamlight.training.probes import Lesson, add_probes, lessons_for
from seamlight.training.recipes import Recipe, read_recipe
from seamlight_app.cli.terminal import ProgressDisplay, print_table

FOLDS = 4
CHOOSING_SCENES = ("183", "253", "469", "481")
DESCRIPTION = "CLIP ViT-B/16 with low-rank adapters, taught on blends made from genuine portraits, and linear probes."
TERMS = {
    STARTER: "These weights are not under Seamlight's MIT licence. Some of their training data is for non-commercial "
    "use only or states no terms, so treat them as CC BY-NC-SA 4.0.",
    PERMISSIVE: "CC BY 4.0. These weights learned only from public-domain and CC BY 4.0 sets.",
}
GENERATED_FACES = {
    STARTER: "Wholly generated faces are often missed, and only a few generators were tested.",
    PERMISSIVE: "Wholly generated faces are not detected, and most of them give no indication.",
}
BLIND_SPOTS = (
    "Re-enactment and lip-sync, which keep the person's own face, are usually not flagged.",
    "Swaps by current commercial tools score higher than their originals, but seldom high enough to be flagged.",
    "Heavy compression hides most forgeries.",
    "Under heavy grain or coloured light scores are held back, so forgeries there often come out inconclusive.",
    "Each frame is judged alone: flicker, sound and motion are not used.",
    "Error rates were not measured by age, sex or skin tone, nor on children, and may differ between groups.",
)


def training_files(data: Path, recipe: Recipe) -> tuple[list[LabelledFile], list[LabelledFile]]:
    """Those to learn from, which are the folders whose terms the recipe states, and portraits to measure on."""
    files = read_labelled(data / "train")
    kept = [file for file in files if file.forged][::8]
    kept += [file for file in files if not file.forged and file.group not in recipe.terms][::8]
    return [file for file in files + swap_pairs(data) if file.group in recipe.terms and file not in kept], kept


def swap_pairs(data: Path) -> list[LabelledFile]:
    return read_labelled(data / "videos" / "sdfvd")


def choosing_files(data: Path, scratch: Path) -> list[LabelledFile]:
    research = data / "research"
    stills = read_labelled(research / "ffpp-faces" / "train") + read_labelled(research / "dfdc-faces" / "train")
    videos = [LabelledFile(path, False, "genuine") for path in sorted((data / "videos" / "genuine").iterdir())]
    videos += [file for file in read_labelled(research / "ffpp-c23-videos") if not file.forged]
    copies = [
        LabelledFile(recompress(file.path, scratch / f"{number}.mp4", (28, 34, 40)[number % 3], 640), False, "copy")
        for number, file in enumerate(videos)
    ]
    videos += [
        file for file in read_labelled(research / "ffpp-c40-videos") if not file.forged and is_for_choosing(file)
    ]
    return (
        [file for file in stills if not file.forged] + [file for file in stills if file.forged][::4] + videos + copies
    )


def is_for_choosing(file: LabelledFile) -> bool:
    return file.path.stem[:3] in CHOOSING_SCENES


def with_thresholds(model: Model, data: Path, scratch: Path, on_progress: OnProgress) -> Model:
    with Analyzer(model, on_progress=on_progress) as analyzer:
        evaluation = evaluate(analyzer, choosing_files(data, scratch), on_progress)
    limits = evaluation.fitted_thresholds("FaceForensics++, DFDC and assorted genuine clips, some recompressed")
    return write_model(scratch / "calibrated.safetensors", replace(model.card, thresholds=limits), model.tensors())


def validations(
    analyzer: Analyzer, data: Path, generated: list[LabelledFile], watch: OnProgress
) -> Iterator[Validation]:
    research = data / "research"
    faces = evaluate(analyzer, read_labelled(research / "ffpp-faces" / "test"), watch)
    for method, part in faces.by_method().items():
        yield part.summary(f"FaceForensics++ stills, {method}")
    yield evaluate(analyzer, read_labelled(research / "dfdc-faces" / "test"), watch).summary("DFDC stills")
    videos = [file for file in read_labelled(research / "ffpp-c40-videos") if not is_for_choosing(file)]
    yield evaluate(analyzer, videos, watch).summary("FaceForensics++ videos, heavily compressed")
    yield evaluate(analyzer, generated, watch).summary("Generated portraits")


def cross_validated(
    model: Model, lessons: dict[str, Lesson], data: Path, scratch: Path, watch: OnProgress
) -> Validation:
    """The few pairs from a commercial tool are needed for training, so each is scored by probes that left it out."""
    network, trials = load_network(model), []
    allowances = list(network.readouts)[len(lessons) :]
    for fold in range(FOLDS):
        files = [file for file in swap_pairs(data) if int(file.path.stem.lstrip("vs")) % FOLDS == fold]
        del network.readouts[:]
        add_probes(network, {name: each.without(files) for name, each in lessons.items()}, read_recipe(model.card.name))
        network.readouts.extend(allowances)
        with Analyzer(save_network(scratch / f"{fold}.safetensors", network, model.card), "torch") as analyzer:
            trials += evaluate(analyzer, files, watch).trials
    return Evaluation(trials).summary("SDFVD videos, cross-validated")


def finish(
    trained: Model,
    lessons: dict[str, Lesson],
    data: Path,
    generated: list[LabelledFile],
    scratch: Path,
    watch: OnProgress,
) -> Model:
    model, name = with_thresholds(trained, data, scratch, watch), trained.card.name
    with Analyzer(model, on_progress=watch) as analyzer:
        results = tuple(validations(analyzer, data, generated, watch))
        answers = known_answer.measure(analyzer)
    results += (cross_validated(model, lessons, data, scratch, watch),)
    spots = (*BLIND_SPOTS[:2], GENERATED_FACES[name], *BLIND_SPOTS[2:])
    card = replace(model.card, description=DESCRIPTION, terms=TERMS[name], blind_spots=spots)
    if name == STARTER:
        known_answer.ANSWERS.write_text(json.dumps(answers) + "\n")
    installed()[name].unlink(missing_ok=True)
    return write_model(installed()[name], replace(card, validation=results), model.tensors())


def build(data: Path, name: str) -> None:
    recipe = read_recipe(name)
    files, generated = training_files(data, recipe)
    with tempfile.TemporaryDirectory() as scratch, ProgressDisplay() as display:
        faces, failures = collect_faces(files, recipe.frames_per_video, display)
        if failures:
            sys.exit(f"{failures[0].path}: {failures[0].message}")
        held_out = set(held_out_files(faces, recipe))
        # LFW's faces are much softer than generated ones, so they would flatter the result.
        generated = [file for file in generated + sorted(held_out, key=lambda file: file.path) if file.group != "lfw"]
        trained = train(faces, recipe, Path(scratch, f"{name}.safetensors"), on_progress=display)
        taught = [face for face in faces if face.file not in held_out]
        model = finish(
            trained,
            lessons_for(load_network(trained), taught, recipe, display),
            data,
            generated,
            Path(scratch),
            display,
        )
    print_table(wording.VALIDATION_COLUMNS, map(wording.validation_row, model.card.validation))


if __name__ == "__main__":
    build(Path(sys.argv[1]), sys.argv[2])
