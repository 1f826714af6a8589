"""What `spacy train` needs to go on after a stop: weights, optimizer, schedule and random state.

A checkpoint is a scratch file of one run. It is no stored model, and only that run can read it.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

import srsly
import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.util import minibatch, registry
from thinc.api import Model, Optimizer, get_current_ops

from ..files import replacing
from ..layers.optimizing import Key, as_tensor
from ..layers.shim import NetworkShim
from .corpus import Varied


def epochs_done(path: Path | None) -> int:
    return _read(path).get("epochs", 0)


@registry.batchers("spacy-rst.batch_by_documents.v1")
def create_batcher(
    documents: int, checkpoint: Path | None = None
) -> Callable[[Iterable[Any]], Iterator[list[Any]]]:
    """Batches of `documents`, after one empty batch. The epochs in a `checkpoint` get none.

    spaCy evaluates after steps 0, n, 2n and so on. With an empty step 0, those are the ends of
    epochs, so that the last epoch is scored too, and so are the weights that training starts from.
    """
    step_zero: Iterator[list[Any]] = iter([[]])
    epochs = count(-epochs_done(checkpoint))

    def batches(examples: Iterable[Any]) -> Iterator[list[Any]]:
        is_done = next(epochs) < 0
        for batch in chain([] if is_done else step_zero, minibatch(examples, size=documents)):
            # An epoch that is done draws too, so that later ones get an unbroken run's copies.
            drawn = [v for eg in batch for v in (eg.draw() if isinstance(eg, Varied) else [eg])]
            if not is_done:
                yield drawn

    return batches


@registry.callbacks("spacy-rst.checkpoint.v1")
def create_checkpoint(path: Path) -> Callable[[Language, dict[str, Any]], None]:
    """For `before_update`: go on from `path` if it exists, and rewrite it after each epoch.

    The batcher needs the same path, to leave out the epochs that are done.
    """
    saved = _read(path)
    epochs, steps_before = saved.get("epochs", 0), saved.get("steps", 0)

    def before_update(nlp: Language, info: dict[str, Any]) -> None:
        nonlocal epochs
        # Step 0 is empty. It scores the weights, and shows the shims the optimizer.
        if saved and info["step"] == 0:
            _restore_weights(nlp, saved)
        elif saved:
            _restore_learning(nlp, saved)
            saved.clear()
        elif info["epoch"] > epochs:
            epochs = info["epoch"]
            _write(Path(path), nlp, epochs=epochs, steps=steps_before + info["step"] - 1)

    return before_update


def _models(nlp: Language) -> list[Model]:
    return [pipe.model for _, pipe in nlp.pipeline if isinstance(pipe, TrainablePipe)]


def _shims(nlp: Language) -> list[NetworkShim]:
    shims = (shim for model in _models(nlp) for shim in model.shims)
    return [shim for shim in shims if isinstance(shim, NetworkShim) and shim.network]


def _optimizer(nlp: Language) -> Optimizer:
    # spaCy hands its optimizer to the components, and to no callback.
    return next(shim.optimizer for shim in _shims(nlp) if shim.optimizer)


def _keys(nlp: Language) -> Iterator[Key]:
    """The optimizer's key for each parameter. The ids in them change from process to process."""
    for layer in (layer for model in _models(nlp) for layer in model.walk()):
        yield from ((layer.id, name) for name in layer.param_names)
        for shim in (shim for shim in layer.shims if shim._model):
            yield from ((shim.id, name) for name, _ in shim._model.named_parameters())


def _read(path: Path | None) -> dict[str, Any]:
    saved = srsly.read_msgpack(path) if path and Path(path).exists() else {}
    if saved and "optimizer" not in saved:
        raise ValueError(
            f"Another version of spacy-rst wrote the checkpoint {path}. Finish the run with that "
            "version, or delete the file to start anew."
        )
    return saved


def _write(path: Path, nlp: Language, *, epochs: int, steps: int) -> None:
    state = {
        "epochs": epochs,
        "steps": steps,
        "models": [model.to_bytes() for model in _models(nlp)],
        "learners": [shim.save_learner() for shim in _shims(nlp)],
        "optimizer": [_optimizer_state(_optimizer(nlp), key) for key in _keys(nlp)],
        "random": torch.get_rng_state().numpy(),
        "gpu_random": [torch.cuda.get_rng_state(gpu).numpy() for gpu in _gpus(nlp)],
    }
    with replacing(path) as scratch:
        srsly.write_msgpack(scratch, state)


def _optimizer_state(optimizer: Optimizer, key: Key) -> tuple[int, dict[str, Any]]:
    """A parameter's count of updates, and its moments and average."""
    tables = {name: getattr(optimizer, name) or {} for name in ("mom1", "mom2", "averages")}
    arrays = {n: as_tensor(table[key]).cpu().numpy() for n, table in tables.items() if key in table}
    return optimizer.nr_update[key], arrays


def _gpus(nlp: Language) -> list[torch.device]:
    return sorted({shim.device for shim in _shims(nlp) if shim.device.type == "cuda"}, key=str)


def _restore_weights(nlp: Language, saved: dict[str, Any]) -> None:
    for model, weights in zip(_models(nlp), saved["models"], strict=True):
        model.from_bytes(weights)


def _restore_learning(nlp: Language, saved: dict[str, Any]) -> None:
    for shim, learner in zip(_shims(nlp), saved["learners"], strict=True):
        shim.load_learner(*learner)
    optimizer, ops = _optimizer(nlp), get_current_ops()
    for key, (updates, arrays) in zip(_keys(nlp), saved["optimizer"], strict=True):
        optimizer.nr_update[key] = updates
        for name, array in arrays.items():
            getattr(optimizer, name)[key] = ops.asarray(array.copy())
    for _ in range(saved["steps"]):
        optimizer.step_schedules()
    torch.set_rng_state(torch.tensor(saved["random"]))
    for gpu, state in zip(_gpus(nlp), saved["gpu_random"], strict=False):
        torch.cuda.set_rng_state(torch.tensor(state), gpu)
