"""The smallest Triton kernel. Running it shows whether the learner's own can be built."""

import triton
import triton.language as tl


@triton.jit
def mark(flag: tl.tensor) -> None:
    tl.store(flag, 1)
