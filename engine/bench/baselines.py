"""What the engine's speed is measured against: its inference alone, and a scalar net."""

import weakref
from collections.abc import Sequence
from ctypes import POINTER, c_int, c_int64, c_void_p

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.definition.settings import Tuning
from pocketzero.engine.native.compiler import Signatures, load_library
from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import LOGIT_SCALE, UPPER, Layers, flatten
from pocketzero.engine.nets.network import CTuning, Network
from pocketzero.engine.rules.states import States, checked_states

_INFERENCE: Signatures = {
    "pz_record": (c_void_p, c_void_p, POINTER(CTuning), c_void_p, c_int, c_int64, c_void_p),
    "pz_forget": (None, c_void_p),
    "pz_infer": (c_int64, c_void_p, c_void_p),
    "pz_children": (c_int64, c_void_p, c_int64, c_void_p),
}
_SCALAR: Signatures = {"pz_scalar_logits": (None, c_void_p, c_int, c_void_p, c_int64, c_void_p)}


class Expansions:
    """The nodes of one search from each position, kept to be evaluated again."""

    def __init__(self, network: Network, tuning: Tuning, states: States, evals: int) -> None:
        states = checked_states(network.inputs.game, states)
        self._network = network
        self._state_size = states.shape[1]
        self._library = network.library("inference", _INFERENCE)
        counts = (c_int64 * 2)()
        self._handle = self._library.pz_record(
            network.handle, CTuning.of(tuning), states.ctypes, len(states), evals, counts
        )
        weakref.finalize(self, self._library.pz_forget, self._handle).atexit = False
        self.nodes: int = counts[0]
        self.evals: int = counts[1]

    def infer(self) -> int:
        """Evaluate the recorded nodes again, and return the sum of the values."""
        return int(self._library.pz_infer(self._network.handle, self._handle))

    def children(self, stride: int) -> States:
        """Return every `stride`th position that the searches evaluated."""
        states = np.empty((self.evals // stride + 1, self._state_size), np.uint8)
        count = self._library.pz_children(self._handle, stride, states.ctypes)
        return states[:count]


class ScalarNet:
    """A net's forward pass, compiled with no vectorisation."""

    def __init__(self, inputs: Inputs, hidden: Sequence[int], layers: Layers) -> None:
        self._game = inputs.game
        self._outputs = layers["output_bias"].shape[1]
        self._numbers = flatten(inputs, hidden, layers, self._outputs)
        if inputs.patterns:  # It reads the rows that the engine has generated.
            rows = Network(inputs, hidden, layers).first_layer()
            later = [layers[name] for name in ("input_bias", *UPPER) if name in layers]
            self._numbers = np.concatenate([tensor.ravel() for tensor in (rows, *later)])
        prelude = inputs.game.prelude(inputs.name, *hidden)
        flags = ["-fno-tree-vectorize", "-fno-tree-slp-vectorize"]
        self._library = load_library(inputs.game.name, "scalar", prelude, _SCALAR, flags)

    def values(self, states: States) -> NDArray[np.float64]:
        """Return each position's outputs, from -1 to 1."""
        states = checked_states(self._game, states)
        logits = np.empty((len(states), self._outputs), np.int32)
        self._library.pz_scalar_logits(
            self._numbers.ctypes, self._outputs, states.ctypes, len(states), logits.ctypes
        )
        return np.tanh(logits / LOGIT_SCALE)
