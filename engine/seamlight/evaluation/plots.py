"""An evaluation's figures: ROC curves, score histograms, and a t-SNE map of the detector's features."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from seamlight.core.arrays import Floats
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.core.storage import staged
from seamlight.evaluation import metrics
from seamlight.evaluation.validation import Evaluation, Trial
from seamlight.explain.views import scored_face
from seamlight.models.file import Model
from seamlight.models.networks import load_network, placed
from seamlight.runtime.worker import Worker
from seamlight.training.features import features_of

_GENUINE = "#0072b2"
_METHODS = ("#d55e00", "#e69f00", "#cc79a7", "#009e73", "#56b4e9", "#555555")
_MOST_POINTS = 600


def write_plots(
    evaluation: Evaluation, model: Model, folder: Path, on_progress: OnProgress = ignore, device: str = "auto"
) -> None:
    figures = {name: Figure((6, 5), 150, layout="constrained") for name in ("roc", "scores", "t-sne")}
    _roc(figures["roc"].subplots(), evaluation)
    _histogram(figures["scores"].subplots(), evaluation, model)
    _t_sne(figures["t-sne"].subplots(), evaluation.trials, partial(_embeddings, model, device, on_progress))
    with staged(folder) as draft:
        draft.mkdir()
        for name, figure in figures.items():
            if figure.axes[0].get_legend_handles_labels()[0]:
                for text in figure.axes[0].legend(frameon=False).get_texts():
                    text.set_parse_math(False)
            figure.savefig(draft / f"{name}.png")


def _roc(axes: Axes, evaluation: Evaluation) -> None:
    axes.set_prop_cycle(color=_METHODS)
    for method, part in evaluation.by_method().items():
        genuine, forged = part.scores(False), part.scores(True)
        if len(genuine) and len(forged):
            axes.plot(*metrics.roc(genuine, forged), label=f"{method}, AUC {100 * metrics.auc(genuine, forged):.1f}")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(xlabel="Share of genuine files above a threshold", ylabel="Share of forged files above it")


def _histogram(axes: Axes, evaluation: Evaluation, model: Model) -> None:
    for forged, colour in ((False, _GENUINE), (True, _METHODS[0])):
        axes.hist(
            evaluation.scores(forged),
            bins=25,
            range=(0, 1),
            color=colour,
            alpha=0.6,
            label="forged" if forged else "genuine",
        )
    axes.axvline(model.card.thresholds.lower, color="black", linestyle=":", label="lower threshold")
    axes.axvline(model.card.thresholds.upper, color="black", linestyle="--", label="review threshold")
    axes.set(xlabel="Detector score", ylabel="Files")


def _t_sne(axes: Axes, trials: Sequence[Trial], embed: Callable[[Sequence[Trial]], Floats]) -> None:
    scored = [trial for trial in trials if trial.analysis.verdict.score is not None]
    scored = scored[:: 1 + len(scored) // _MOST_POINTS]
    axes.set(xticks=[], yticks=[], title=f"t-SNE of each file's key face ({len(scored)} files)")
    if len(scored) < 4:
        return
    points = TSNE(perplexity=min(30, len(scored) // 3), random_state=0).fit_transform(embed(scored))
    labels = np.array([f"forged: {trial.file.group}" if trial.file.forged else "genuine" for trial in scored])
    axes.set_prop_cycle(color=_METHODS)
    for label in sorted(set(labels)):
        style = {"marker": "o", "color": _GENUINE} if label == "genuine" else {"marker": "x"}
        axes.plot(*points[labels == label].T, linestyle="", markersize=4, label=label, **style)  # type: ignore[arg-type]


def _embeddings(model: Model, device: str, on_progress: OnProgress, trials: Sequence[Trial]) -> Floats:
    network = placed(load_network(model).merged(), device)
    faces = [(trial.analysis.source, sample.frame, sample.region) for trial in trials if (sample := trial.key_sample)]
    with closing(Worker()) as worker:
        crops = (worker.call(scored_face, *face, model) for face in faces)
        zones = features_of(network, crops, Progress("Mapping features", 0, len(faces)), on_progress).zones
    return zones[:, -network.outline(model.card.crop.pixels).embedding.shape[1] :]  # each row ends with it
