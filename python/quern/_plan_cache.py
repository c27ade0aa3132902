"""The library's plans for the calls that repeat, kept by a Plan and by preprocess."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from quern import _arrays, _core, _files
from quern._arrays import Dtype, View
from quern._context import Call, Context, Recorder, handle_of
from quern._options import Array

_MOST_SHAPES = 64


class _Prepared(NamedTuple):
    """The library's plan for one kind of input, and how to describe the arrays that it runs on."""

    handle: object
    src_axes: str
    src_layout: int
    dst_axes: str
    dst_layout: int
    dst_shape: tuple[int, ...]
    shape: tuple[int, ...]  # of the result, which differs from the destination's for patches
    dtype: Dtype
    is_torch: bool

    def run(self, view: View, out: Array | None) -> Array | None:
        """None if the arrays are not laid out as planned."""
        if out is None:
            memory = _arrays.empty_in_layout(
                self.dst_shape, self.dtype, self.dst_axes, self.dst_layout
            )
        else:
            memory = _arrays.writable_view(out, "out")
            fits = (memory.shape, memory.dtype) == (self.shape, self.dtype)
            if not fits or np.may_share_memory(view, memory):
                return None
            if self.shape != self.dst_shape:
                if not memory.flags.c_contiguous:
                    return None
                memory = memory.reshape(self.dst_shape)
        axes = self.src_axes  # to which unfold may have added one
        src = _arrays.describe(
            view, axes if len(axes) == view.ndim else axes.replace("c", ""), self.src_layout
        )
        dst = _arrays.describe(memory, self.dst_axes, self.dst_layout)
        if src is None or dst is None or not _core.run_plan(self.handle, src, dst):
            return None
        if out is not None:
            return out
        result = memory if self.shape == self.dst_shape else memory.reshape(self.shape)
        return _arrays.as_torch(result) if self.is_torch else result


def _prepare(operation: str, context: object, call: Call, result: Array) -> _Prepared:
    src, dst = call.src, call.dst
    output, is_torch = _arrays.view_of(result, "out")
    sizes = {"n": dst.n, "c": dst.c, "h": dst.h, "w": dst.w}
    return _Prepared(
        _core.create_plan(operation, context, src, dst, call.settings, *call.regions),
        call.src_axes,
        src.layout,
        call.dst_axes,
        dst.layout,
        tuple(sizes[axis] for axis in call.dst_axes),
        output.shape,
        output.dtype,
        is_torch,
    )


def _kind(x: Any, name: str) -> object:
    """Tells apart the inputs that need different plans, without reading their pixels."""
    shape = getattr(x, "shape", None)
    if isinstance(shape, tuple):
        return type(x), shape, getattr(x, "dtype", None)
    if _arrays.is_pil_image(x):
        return x.mode, x.size, "transparency" in x.info
    view, _ = _arrays.view_of(x, name)
    return view.shape, view.dtype


class PlanCache:
    """A call that has come twice is given a plan, unless an image has over `most_pixels`."""

    def __init__(self, operation: str, most_pixels: float = math.inf) -> None:
        self._operation = operation
        self._name = "images" if operation == "preprocess" else "x"
        self._most_pixels = most_pixels
        self._seen: dict[object, _Prepared | None] = {}
        self._handle: object = None

    def run(
        self,
        unplanned: Callable[[Context | None], Any],
        x: Array,
        out: Array | None,
        context: Context | None,
        options: object = None,
    ) -> Any:
        """What `unplanned(context)` gives. `options` is a key for all else that it depends on."""
        if isinstance(x, (list, tuple)) or isinstance(out, (list, tuple)) or _files.is_file(x):
            return unplanned(context)
        handle = handle_of(context)
        if handle is not self._handle:  # the plans would keep the last default's threads alive
            self._seen, self._handle = {}, handle
        # `out` may decide size and dtype.
        key = _kind(x, self._name), out is None or _kind(out, "out"), handle, options
        prepared = self._seen.get(key)
        result = prepared.run(_arrays.view_of(x, self._name)[0], out) if prepared else None
        if result is not None:
            return result

        is_repeat = key in self._seen and not prepared
        if len(self._seen) >= _MOST_SHAPES:
            self._seen.clear()
        recorder = Recorder(handle)
        result = unplanned(recorder)
        if is_repeat and recorder.call and self._can_plan(recorder.call, result):
            prepared = _prepare(self._operation, handle, recorder.call, result)
        self._seen[key] = prepared
        return result

    def _can_plan(self, call: Call, result: Any) -> bool:
        pixels = max(call.src.h * call.src.w, call.dst.h * call.dst.w)
        return pixels <= self._most_pixels and not isinstance(result, (list, tuple))
