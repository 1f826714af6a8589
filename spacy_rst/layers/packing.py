"""A network's weights as the bytes of a safetensors file, in one of three precisions."""

import safetensors.torch
import torch
from torch import Tensor

#: In 8 bits, each row of a matrix has a scale, under the matrix's name with this suffix.
_SCALES = ":scales"
#: A smaller matrix is not worth it, and stays in half precision.
_LARGE = 1024


def pack(state: dict[str, Tensor], dtype: torch.dtype) -> bytes:
    packed = {}
    for name, weight in state.items():
        if dtype != torch.int8:
            packed[name] = weight.to("cpu", dtype, copy=True)
        elif weight.dim() < 2 or weight.numel() < _LARGE:
            packed[name] = weight.to("cpu", torch.float16, copy=True)
        else:
            sizes = weight.abs().amax(list(range(1, weight.dim())), keepdim=True)
            packed[name + _SCALES] = scales = sizes.clamp(min=1e-12).cpu() / 127
            packed[name] = (weight.cpu() / scales).round().to(torch.int8)
    return safetensors.torch.save(packed)


def unpack(content: bytes) -> dict[str, Tensor]:
    state = safetensors.torch.load(content)
    for name in [name for name in state if name + _SCALES in state]:
        state[name] = state[name] * state.pop(name + _SCALES)
    return state
