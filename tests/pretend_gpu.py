"""A pytest plugin that pretends there is a GPU. It changes torch for good, so it gets a process.

    pytest -p pretend_gpu tests/learner/test_gpu.py

A tensor on the pretend device wraps one on the CPU, and Triton's interpreter runs the kernels. It
refuses what CUDA refuses: mixing devices, and waiting for the host while a graph is recorded. A
graph replays its record on the same tensors. Real kernels, streams, memory and speed stay unseen.
"""

import os
import threading
from contextlib import contextmanager, nullcontext

os.environ["TRITON_INTERPRET"] = "1"

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import (
    TorchDispatchMode,
    _disable_current_modes,
    return_and_correct_aliasing,
)
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend
from triton.runtime.interpreter import InterpretedFunction

_setup_privateuseone_for_python_backend("pretend")
DEVICE = torch.device("pretend", 0)
COPIES = {torch.ops.aten.copy_.default, torch.ops.aten._to_copy.default}
recording = threading.local()  # While this thread records a graph, `actions` holds its record.


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, data):
        layout = data.shape, data.stride(), data.storage_offset()
        wrapper = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=data.dtype, device=DEVICE)
        wrapper.held = data
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return dispatch(operation, args, kwargs or {})


def tensors_in(*nested):
    return [leaf for leaf in tree_leaves(nested) if isinstance(leaf, torch.Tensor)]


def unwrapped(nested):
    return tree_map_only(OnGpu, lambda tensor: tensor.held, nested)


def record(action):
    if hasattr(recording, "actions"):
        recording.actions.append(action)


def dispatch(operation, args, kwargs):
    """Run one of torch's operations that involves the pretend device."""
    on_host = [tensor for tensor in tensors_in(args, kwargs) if not isinstance(tensor, OnGpu)]
    target = kwargs.get("device") or (args[0].device if operation in COPIES else DEVICE)
    if operation not in COPIES and any(tensor.ndim for tensor in on_host):
        raise RuntimeError(f"{operation} has tensors on two devices")
    waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {*operation.tags}
    if hasattr(recording, "actions") and (on_host or waits or target.type == "cpu"):
        raise RuntimeError(f"{operation} waits for the host while a graph is recorded")

    plain_args, plain_kwargs = unwrapped((args, kwargs))
    if "device" in kwargs:
        plain_kwargs["device"] = torch.device("cpu")
    result = operation(*plain_args, **plain_kwargs)

    def again():
        fresh = operation(*plain_args, **plain_kwargs)
        for old, new in zip(tensors_in(result), tensors_in(fresh), strict=True):
            if old.data_ptr() != new.data_ptr():
                old.copy_(new)

    record(again)
    if target.type == "cpu" or not operation._schema.returns:
        return result
    wrapped = tree_map_only(torch.Tensor, OnGpu, result)
    if len(on_host) == len(tensors_in(args, kwargs)):
        return wrapped
    return return_and_correct_aliasing(operation, args, kwargs, wrapped)


class Factories(TorchDispatchMode):
    """Catches the operations that put a tensor on the device without being given one."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        devices = [kwargs.get("device"), *(tensor.device for tensor in tensors_in(args, kwargs))]
        if any(device and device.type == DEVICE.type for device in devices):
            return dispatch(operation, args, kwargs)
        return operation(*args, **kwargs)


class Renaming(TorchFunctionMode):
    """Takes "cuda" for the pretend device."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        named = args, kwargs or {}
        args, kwargs = tree_map_only(str, lambda text: DEVICE if text == "cuda" else text, named)
        kwargs.pop("pin_memory", None)
        if function is torch.tensor and kwargs.get("device") == DEVICE:
            return function(*args, **kwargs | {"device": "cpu"}).to(DEVICE)
        return function(*args, **kwargs)


@contextmanager
def pretending():
    with Renaming(), Factories(), torch.autograd.set_multithreading_enabled(False):
        yield


@contextmanager
def not_pretending():
    with torch.no_grad(), _disable_current_modes(), torch._C.DisableTorchFunction():
        yield


class Graph:
    """Recording does the work, unlike CUDA's, so the first replay does nothing."""

    def __init__(self):
        self.actions, self._replays = [], 0

    def replay(self):
        with not_pretending():
            for action in self.actions if self._replays else ():
                action()
        self._replays += 1


@contextmanager
def record_into(graph, **_):
    recording.actions = graph.actions
    try:
        yield
    finally:
        del recording.actions


class Stream:
    def synchronize(self):
        assert not hasattr(recording, "actions")


def run_kernel(kernel, *args, interpret=InterpretedFunction.run, **kwargs):
    if not all(isinstance(tensor, OnGpu) for tensor in tensors_in(args, kwargs)):
        raise ValueError("a kernel is given a tensor on the host")
    args, kwargs = unwrapped((args, kwargs))
    with not_pretending():
        interpret(kernel, *args, **kwargs)
    record(lambda: interpret(kernel, *args, **kwargs))


def run_thread(thread, run=threading.Thread.run):
    with pretending():
        run(thread)


InterpretedFunction.run = run_kernel
threading.Thread.run = run_thread
torch.cuda.CUDAGraph, torch.cuda.graph = Graph, record_into
torch.cuda.Stream = torch.cuda.current_stream = Stream
torch.cuda.stream, torch.cuda.synchronize = nullcontext, Stream().synchronize


@pytest.fixture(autouse=True)
def on_the_pretend_gpu(monkeypatch):
    """The interpreter takes milliseconds for each program of a kernel, so they are made few."""
    monkeypatch.setattr("pocketzero.learner.optimising.gpu_table.TILE", 2**14)
    monkeypatch.setattr("pocketzero.learner.data.batches.MOST_BATCHES", 2)
    with pretending():
        yield
