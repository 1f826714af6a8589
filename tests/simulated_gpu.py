"""A GPU that computes on the CPU, and refuses what CUDA refuses.

It marks the storage of each tensor that would lie on the device. It cannot show a kernel's
rounding, speed or memory: `python -m benchmarks.gpu` checks those on a real one.
"""

from types import SimpleNamespace

import numpy as np
import torch
from thinc.api import Ops, set_current_ops
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

GPU, HOST = torch.device("cuda:0"), torch.device("cpu")
CUDNN_STEPS = 65_535
#: These take tensors from both sides.
MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "view_as", "backward"}


def tensors(*trees):
    return [leaf for leaf in tree_leaves(trees) if isinstance(leaf, Tensor)]


def on_gpu(tensor):
    return hasattr(tensor.untyped_storage(), "on_gpu")


def marked(result):
    for tensor in tensors(result):
        tensor.untyped_storage().on_gpu = True
    return result


class SimulatedGpu(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        #: The shape of each tensor of floats that was copied to the host.
        self.to_host = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        if name == "__get__":
            return self.attribute(func, args[0])
        if name in ("to", "cpu", "cuda"):
            return self.move(name, *args, **kwargs)
        if name == "_parse_to" or func is torch.device:
            return func(*args, **kwargs)
        if kwargs.get("device") is not None:
            if torch.device(kwargs["device"]).type != "cuda":
                return func(*args, **kwargs)
            result = func(*args, **{**kwargs, "device": HOST})
            return marked(result.clone() if name.startswith("as") else result)
        given = tensors(args, kwargs)
        if not any(map(on_gpu, given)):
            return func(*args, **kwargs)
        self.check(name, args, given)
        result = func(*args, **kwargs)
        return result if name == "copy_" else marked(result)

    def attribute(self, func, tensor):
        if not on_gpu(tensor):
            return func(tensor)
        answers = {"device": GPU, "is_cuda": True, "is_cpu": False}
        name = func.__self__.__name__
        return answers[name] if name in answers else marked(func(tensor))

    def move(self, name, tensor, *args, copy=False, **kwargs):
        if name != "to":
            device, dtype = torch.device(name), None
        elif args and isinstance(args[0], Tensor):
            device, dtype = GPU if on_gpu(args[0]) else HOST, args[0].dtype
        else:
            device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        arrives = on_gpu(tensor) if device is None else device.type == "cuda"
        if on_gpu(tensor) and not arrives and tensor.is_floating_point():
            self.to_host.append(tuple(tensor.shape))
        result = tensor.to(dtype or tensor.dtype, copy=copy or arrives != on_gpu(tensor))
        return marked(result) if arrives else result

    def check(self, name, args, given):
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if name == "lstm" and args[0].shape[1] > CUDNN_STEPS:
            raise RuntimeError("cuDNN error: CUDNN_STATUS_NOT_SUPPORTED")
        if name in ("__getitem__", "__setitem__"):
            # An index may lie on the host. So may what is copied into a slice.
            indices = tensors(args[1])
            given = [args[0], *filter(on_gpu, indices), *tensors(args[2:] if indices else ())]
        on_host = [tensor for tensor in given if tensor.ndim and not on_gpu(tensor)]
        if on_host and any(map(on_gpu, given)) and name not in MAY_MIX:
            raise RuntimeError(f"{name}: expected all tensors to be on the same device")


class CupyOps(Ops):
    """Thinc takes its GPU branches with this. The arrays themselves are NumPy's."""

    name = "cupy"

    def __init__(self):
        super().__init__("gpu", 0)


def stand_in_for_cuda(monkeypatch):
    """The device shares the CPU's random numbers. Returns the states that were put back."""
    restored = []
    monkeypatch.setenv("USE_HUB_KERNELS", "0")
    monkeypatch.setattr("torch.cuda.current_device", lambda: 0)
    monkeypatch.setattr("torch.cuda.get_rng_state", lambda device: torch.get_rng_state())
    monkeypatch.setattr("torch.cuda.set_rng_state", lambda state, device: restored.append(state))
    monkeypatch.setattr("torch.backends.cudnn.is_acceptable", lambda tensor: False)
    return restored


def stand_in_for_cupy(monkeypatch):
    def from_dlpack(capsule):
        return torch.from_dlpack(capsule).numpy()

    monkeypatch.setattr("thinc.backends.cupy_ops.CupyOps", CupyOps)
    monkeypatch.setattr("thinc.util.cupy", SimpleNamespace(asarray=np.asarray))
    monkeypatch.setattr("thinc.util.cupy_from_dlpack", from_dlpack)
    monkeypatch.setattr("spacy.cli._util.require_gpu", lambda gpu_id: set_current_ops(CupyOps()))
    for module in ("initialize", "loop"):
        monkeypatch.setattr(f"spacy.training.{module}.set_gpu_allocator", lambda name: None)
