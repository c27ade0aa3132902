"""Plans: a call's checks and tables, paid for once for each shape that repeats."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from quern._fold import fold
from quern._operations import resize, unfold
from quern._options import Array
from quern._plan_cache import PlanCache
from quern._preprocess import preprocess


class Plan:
    """resize, unfold, fold or preprocess with its options bound, for inputs whose shapes repeat.

        plan = quern.Plan(quern.preprocess, preset="yolo")
        for frame in video:
            batch = plan(frame)

    `plan(x, out=None)` gives just what the function would. Once a shape has come twice, its checks
    and tables are kept, for up to 64 shapes. For preprocess that holds for single images; lists,
    batches and files are passed on. A plan may be shared by threads, and pickles as its arguments.
    """

    def __init__(self, function: Callable[..., Any], /, *args: Any, **options: Any) -> None:
        if function not in (resize, unfold, fold, preprocess):
            raise TypeError(
                f"function is {function!r}; it must be resize, unfold, fold or preprocess"
            )
        inspect.signature(function).bind(None, *args, **options)
        if "out" in options:
            raise TypeError("out goes to each call of a plan, and not to Plan()")
        self._function = function
        self._args = args
        self._options = options
        self._context = options.get("context")
        self._cache = PlanCache(function.__name__)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Plan, **self._options), (self._function, *self._args)

    def _call(self, x: Array, **options: Any) -> Any:
        return self._function(x, *self._args, **self._options | options)

    def __call__(self, x: Array, out: Array | None = None) -> Any:
        return self._cache.run(
            lambda context: self._call(x, out=out, context=context), x, out, self._context
        )
