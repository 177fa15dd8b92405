"""Early stopping: the weights that did best on held-out faces are kept, and a run that no longer improves ends."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn

from seamlight.models.networks import own_state


@dataclass
class EarlyStopping:
    accuracy: Callable[[], Tensor]  # of the network as it now is
    every: int  # steps
    patience: int  # validations in a row that may bring no improvement
    state: dict[str, Any] = field(default_factory=lambda: {"best": -1.0, "since": 0, "weights": {}})

    @property
    def exhausted(self) -> bool:
        return bool(self.state["since"] >= self.patience)

    def note(self, accuracy: float, method: nn.Module) -> None:
        if accuracy > self.state["best"]:
            self.state = {"best": accuracy, "since": 0, "weights": deepcopy(own_state(method))}
        else:
            self.state["since"] += 1
