"""The peers of an unfold. Each gives None where it has no such operation."""

from collections.abc import Callable

import numpy as np
import torch

from .buffers import Array, Contender, unfolded
from .cases import Unfold


def pytorch(case: Unfold, src: Array) -> Contender | None:
    if case.layout != "nchw" or case.dtype != "f32":
        return None
    dst = unfolded(case)
    x, y = torch.from_numpy(src), torch.from_numpy(dst).flatten(2)
    args = [(v, v) for v in (case.kernel, case.dilation, case.pad, case.stride)]
    return Contender(lambda: torch._C._nn.im2col(x, *args, out=y), dst)


def windows_of(case: Unfold, src: Array) -> tuple[Array, Array]:
    """A padded buffer's interior, and a strided view of its windows in the output's order."""
    pads = [case.pad if axis in "hw" else 0 for axis in case.layout]
    padded = np.pad(src, [(pad, pad) for pad in pads])
    inside = tuple(slice(pad, pad + size) for pad, size in zip(pads, src.shape, strict=True))
    span = case.dilation * (case.kernel - 1) + 1
    axes = case.layout.index("h"), case.layout.index("w")
    view = np.lib.stride_tricks.sliding_window_view(padded, (span, span), axes, writeable=True)
    steps = [case.stride if axis in "hw" else 1 for axis in case.layout] + [case.dilation] * 2
    view = view[tuple(slice(None, None, step) for step in steps)]
    order = (0, 1, 4, 5, 2, 3) if case.layout == "nchw" else (0, 1, 2, 4, 5, 3)
    return padded[inside], view.transpose(order)


def numpy_copy(case: Unfold, src: Array) -> Contender:
    dst, (inside, windows) = unfolded(case), windows_of(case, src)
    target = dst.reshape(windows.shape)

    def run() -> None:
        if case.pad:
            np.copyto(inside, src)
        np.copyto(target, windows)

    return Contender(run, dst)


def pytorch_copy(case: Unfold, src: Array) -> Contender:
    dst = unfolded(case)
    x, inside, windows = map(torch.from_numpy, (src, *windows_of(case, src)))
    target = torch.from_numpy(dst).view(windows.shape)
    return Contender(lambda: (case.pad and inside.copy_(x), target.copy_(windows)), dst)


PEERS: dict[str, Callable[[Unfold, Array], Contender | None]] = {
    "numpy": numpy_copy,
    "PyTorch": pytorch,
    "PyTorch-copy": pytorch_copy,
}
