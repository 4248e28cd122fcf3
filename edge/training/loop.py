"""The one training loop: random crops of the examples, Adam, and an ONNX file at the end."""

import io
import warnings
from collections.abc import Sequence
from pkgutil import resolve_name

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from edge.evaluation.measures import MOVING, SHADOW
from edge.frame import Bytes
from edge.training.examples import Example
from edge.training.recipe import Recipe

_RECIPES = {"convnet": "convnet:Convnet", "fgsegnet": "fgsegnet:FgSegNet", "bsuv-net": "bsuv_net:BsuvNet"}
_ON_FOREGROUND = 0.5
"""The share of crops that are placed on an object. Few would hold one by chance."""


def train(method: str, scenes: Sequence[Sequence[Example]], steps: int | None, seed: int) -> bytes:
    """Return the trained network as ONNX. Every scene is drawn from as often as any other."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network: Recipe = resolve_name(f"{__package__}.{_RECIPES[method]}")()
    network.to(memory_format=torch.channels_last)
    steps = steps or network.steps
    optimiser = torch.optim.AdamW(network.parameters(), network.rate)
    bar = trange(steps, desc="Training", unit=" steps", leave=False, disable=None)
    for step in bar:
        # The rate rises for a tenth of the time, and falls for the rest.
        optimiser.param_groups[0]["lr"] = network.rate * min(10 * (step + 1) / steps, 1 - step / steps)
        planes, truth = network.augment(*_batch(scenes, network, random))
        logits = network(planes.contiguous(memory_format=torch.channels_last))
        moving = truth == MOVING
        loss = network.loss(logits, moving.float(), (moving | (truth <= SHADOW)).float())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        bar.set_postfix_str(f"loss {loss.item():.3f}", refresh=False)
    return _as_onnx(network, method, planes[:1])


def _batch(
    scenes: Sequence[Sequence[Example]], network: Recipe, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    crops = []
    for number in random.integers(len(scenes), size=network.batch).tolist():
        scene = scenes[number]
        crops.append(_crop(scene[int(random.integers(len(scene)))], network.crop, random))
    stacked = torch.from_numpy(np.stack(crops)).float()
    return stacked[:, :-1], stacked[:, -1:]


def _crop(example: Example, side: int, random: np.random.Generator) -> Bytes:
    """A square of the planes, with its labels as one more plane."""
    shape = np.array(example.truth.shape)
    centre = random.integers(shape)
    if random.random() < _ON_FOREGROUND and len(moving := np.flatnonzero(example.truth == MOVING)):
        centre = np.array(divmod(random.choice(moving), shape[1])) + random.integers(-side // 2, side // 2, 2)
    top, left = np.clip(centre - side // 2, 0, shape - side)
    rows, columns = slice(top, top + side), slice(left, left + side)
    return np.vstack([example.planes[:, rows, columns], example.truth[None, rows, columns]])


def _as_onnx(network: Recipe, method: str, planes: Tensor) -> bytes:
    """The file declares a crop's size. OpenCV runs it at any, but version 4 cannot load a size left open."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The older exporter says that it is deprecated. The newer one needs further packages.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            (planes,),
            file,
            input_names=["planes"],
            output_names=[method],
            opset_version=13,
            dynamo=False,
        )
    return file.getvalue()
