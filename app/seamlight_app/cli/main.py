"""Parses the command line. A command's module is imported only when it runs, which keeps --help instant."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
lazy from importlib.metadata import version

from seamlight.errors import SeamlightError
lazy from seamlight_app.gui.launch import launch

DONE, FAILED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130

_MODEL = "a name in the model library, or a model file (default: the active model)"
_LABELLED = "real/ and fake/ folders, a CSV of labels, or FaceForensics++, Celeb-DF or DFDC as published"


def build_parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="seamlight",
        usage="seamlight [FILE | CASE]\n       seamlight COMMAND ...",
        description="Scores every face in videos and stills for signs of forgery. With no command, opens the window.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND", prog="seamlight")

    def command(name: str, summary: str, *shared: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if "model" in shared:
            added.add_argument("--model", metavar="M", help=_MODEL)
        if "device" in shared:
            devices = ("auto", "cuda", "mps", "cpu", "torch")
            added.add_argument("--device", choices=devices, default="auto", help="torch is the plain fp32 reference")
        if "json" in shared:
            added.add_argument("--json", action="store_true", help="print JSON")
        if "split" in shared:
            added.add_argument("--split", choices=("train", "val", "test", "all"), help="of a published data set")
        return added

    analyze = command("analyze", "score every face in files and folders", "model", "device", "json")
    analyze.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    analyze.add_argument("--case", type=Path, help="record the work in this case file, or resume it")
    depth = analyze.add_mutually_exclusive_group()
    depth.add_argument("--every-frame", action="store_true", help="score all frames, not a sample")
    depth.add_argument("--quick", action="store_true", help="a first pass over key frames, which clears nothing")

    metadata = command("metadata", "list what files state of themselves, without scoring them", "json")
    metadata.add_argument("paths", nargs="+", type=Path, metavar="PATH")

    compare = command("compare", "align a file with a reference, and list where they differ", "json")
    compare.add_argument("questioned", type=Path, metavar="QUESTIONED")
    compare.add_argument("reference", type=Path, metavar="REFERENCE")
    compare.add_argument("--case", type=Path, help="record both files and the result in this case file")

    group = command("group", "find identical files, copies and versions of one scene", "json")
    group.add_argument("paths", nargs="+", type=Path, metavar="PATH | CASE")

    adapt = command("adapt", "adapt a detector to a folder of unlabelled files", "model", "device", "json")
    adapt.add_argument("folder", type=Path, metavar="FOLDER")
    adapt.add_argument("--out", type=Path, required=True, metavar="MODEL")
    adapt.add_argument("--genuine", type=Path, metavar="FOLDER", help="known-genuine footage of the same kind")
    adapt.add_argument("--source", type=Path, metavar="LABELLED", help=_LABELLED)
    adapt.add_argument("--case", type=Path, help="learn from its tags, known genuine and known altered")
    adapt.add_argument("--thorough", action="store_true", help="measure more, and try tuning the weights too")
    adapt.add_argument("--recipe", metavar="NAME_OR_TOML", help="tune the weights by this recipe")

    report = command("report", "write a case's forensic report")
    report.add_argument("case", type=Path, metavar="CASE")
    report.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    report.add_argument("--exhibit", type=int, action="append", metavar="N", help="only this exhibit; may be repeated")
    report.add_argument("--full", action="store_true", help="print every exhibit in full, of interest or not")
    report.add_argument("--clips", action="store_true", help="add an MP4 that illustrates each flagged stretch")
    report.add_argument("--paper", choices=("a4", "letter"))
    report.add_argument("--logo", metavar="IMAGE")
    for detail in ("laboratory", "examiner", "case-number", "requester", "scope", "opinion"):
        report.add_argument(f"--{detail}", metavar="TEXT")

    verify = command("verify", "check a case file or a report folder", "device")
    verify.add_argument("target", type=Path, metavar="CASE | REPORT_FOLDER")
    verify.add_argument("--rerun", action="store_true", help="score a report's evidence again and compare")
    verify.add_argument("--evidence", type=Path, metavar="FOLDER", help="where to look for evidence that has moved")

    relink = command("relink", "find a case's moved evidence by its hash")
    relink.add_argument("case", type=Path, metavar="CASE")
    relink.add_argument("folder", type=Path, metavar="FOLDER")

    train = command("train", "train a detector", "device", "split")
    train.add_argument("labelled", nargs="+", type=Path, metavar="LABELLED", help=_LABELLED)
    train.add_argument("--out", type=Path, required=True, metavar="MODEL")
    train.add_argument(
        "--recipe", default="quick", metavar="NAME_OR_TOML", help="a named recipe or a file (default: quick)"
    )
    train.add_argument("--target", type=Path, action="append", metavar="FOLDER", help="unlabelled, for DomainForensics")

    evaluate = command("evaluate", "measure a detector on labelled files", "model", "device", "json", "split")
    evaluate.add_argument("labelled", type=Path, metavar="LABELLED", help=_LABELLED)
    evaluate.add_argument("--plots", type=Path, metavar="FOLDER", help="write ROC, histogram and t-SNE figures")
    evaluate.add_argument("--out", type=Path, metavar="MODEL", help="record the results in a copy of the model")
    evaluate.add_argument("--set-thresholds", action="store_true", help="give that copy thresholds from these files")

    actions = command("models", "manage the model library").add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="list the library")
    actions.add_parser("show", help="print a model's card as JSON").add_argument("model", nargs="?", help=_MODEL)
    actions.add_parser("import", help="add a model file, or a folder's backbone").add_argument("path", type=Path)
    actions.add_parser("use", help="make a model the active one").add_argument("name")
    actions.add_parser("remove", help="delete a model from the library").add_argument("name")
    pack = actions.add_parser("pack", help="write a model with its backbone, for a machine with no network")
    pack.add_argument("model", nargs="?", help=_MODEL)
    pack.add_argument("--out", type=Path, required=True, metavar="MODEL")
    pack.add_argument("--autoencoder", type=Path, metavar="FILE", help="also write the one that Thorough adapts with")

    command("doctor", "report the device and versions, and check a known answer", "device")
    return parser, commands.choices


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser, commands = build_parser()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file name that the terminal cannot show is no failure
    try:
        if not words or (words[0] not in commands and all(Path(word).exists() for word in words)):
            return launch([Path(word) for word in words])
        if words[0] not in commands and not words[0].startswith("-"):
            parser.error(f"{next(word for word in words if not Path(word).exists())} is neither a command nor a file")
        arguments = parser.parse_args(words)
        if arguments.version:
            print(f"seamlight {version('seamlight')}")
            return DONE
        if getattr(arguments, "set_thresholds", False) and not arguments.out:
            commands["evaluate"].error("--set-thresholds needs --out")
        return int(importlib.import_module(f"seamlight_app.cli.{arguments.command}").run(arguments))
    except BrokenPipeError:  # as under `| head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (SeamlightError, OSError) as error:
        print(f"seamlight: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("seamlight: interrupted", file=sys.stderr)
        return INTERRUPTED
