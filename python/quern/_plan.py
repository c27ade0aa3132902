"""Plans: a call's checks and tables, paid for once for each shape that repeats."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from quern import _arrays, _core, _files
from quern._arrays import Dtype, View
from quern._context import Call, Recorder, handle_of
from quern._operations import resize, unfold
from quern._options import Array
from quern._preprocess import preprocess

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


def _kind(x: Any) -> object:
    """Tells apart the inputs that need different plans, without reading their pixels."""
    shape = getattr(x, "shape", None)
    if shape is not None:
        return type(x), tuple(shape), getattr(x, "dtype", None)
    if _arrays.is_pil_image(x):
        return x.mode, x.size, x.has_transparency_data
    view, _ = _arrays.view_of(x, "x")
    return view.shape, view.dtype


class Plan:
    """resize, unfold or preprocess with its options bound, for inputs whose shapes repeat.

        plan = quern.Plan(quern.preprocess, preset="yolo")
        for frame in video:
            batch = plan(frame)

    `plan(x, out=None)` gives just what the function would. Once a shape has come twice, its checks
    and tables are kept, for up to 64 shapes. For preprocess that holds for single images; lists,
    batches and files are passed on. A plan may be shared by threads, and pickles as its arguments.
    """

    def __init__(self, function: Callable[..., Any], /, *args: Any, **options: Any) -> None:
        if function not in (resize, unfold, preprocess):
            raise TypeError(f"function is {function!r}; it must be resize, unfold or preprocess")
        inspect.signature(function).bind(None, *args, **options)
        if "out" in options:
            raise TypeError("out goes to each call of a plan, and not to Plan()")
        self._function = function
        self._name = "images" if function is preprocess else "x"
        self._args = args
        self._options = options
        self._context = options.get("context")
        self._seen: dict[object, _Prepared | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Plan, **self._options), (self._function, *self._args)

    def _call(self, x: Array, **options: Any) -> Any:
        return self._function(x, *self._args, **self._options | options)

    def __call__(self, x: Array, out: Array | None = None) -> Any:
        if isinstance(x, (list, tuple)) or isinstance(out, (list, tuple)) or _files.is_file(x):
            return self._call(x, out=out)
        context = handle_of(self._context)
        key = _kind(x), out is None or _kind(out), context  # `out` may decide size and dtype
        prepared = self._seen.get(key)
        result = prepared.run(_arrays.view_of(x, self._name)[0], out) if prepared else None
        if result is not None:
            return result

        is_repeat = key in self._seen and not prepared
        if len(self._seen) >= _MOST_SHAPES:
            self._seen.clear()
        recorder = Recorder(context)
        result = self._call(x, out=out, context=recorder)
        is_one_array = not isinstance(result, (list, tuple))
        if is_repeat and recorder.call and is_one_array:
            prepared = _prepare(self._function.__name__, context, recorder.call, result)
        self._seen[key] = prepared
        return result
