"""Which threads, cores and instructions do the work."""

import functools
from typing import Any, NamedTuple

from quern import _core
from quern._errors import reworded
from quern._options import INT64_MAX, enum, enum_name, whole


class Context:
    """A team of threads, for the `context` argument of any call.

    A setting that is left out comes from its QUERN_* environment variable, and failing that is
    chosen for the host. The attributes hold the settings in force, and `kernels` the tier in use,
    such as "avx2". A context pickles as its arguments.

    Args:
        threads: how many work on a call, the caller among them.
        pinning: "auto", "none", "compact" or "spread".
        isa: "auto", "scalar", "portable", "avx2", "avx512" or "neon".
        grain_size: the output elements that a thread takes at a time.
        cpus: the operating system's numbers of those to use, such as "0-7,16-23".
    """

    def __init__(
        self,
        threads: int | None = None,
        *,
        pinning: str = "auto",
        isa: str = "auto",
        grain_size: int | None = None,
        cpus: str | None = None,
    ) -> None:
        if cpus is not None and not isinstance(cpus, str):
            raise TypeError(f'cpus is {cpus!r}; it must be text such as "0-7,16-23"')
        config = (
            0 if threads is None else whole("threads", threads),
            enum("pinning", pinning),
            enum("isa", isa),
            0 if grain_size is None else whole("grain_size", grain_size, 1, INT64_MAX),
        )
        try:
            self._handle = _core.create_context(*config, cpus)
        except ValueError as error:
            raise reworded(error) from None
        self._remake = functools.partial(
            Context, threads, pinning=pinning, isa=isa, grain_size=grain_size, cpus=cpus
        )
        in_force = _core.context_config(self._handle)
        self.threads: int = in_force[0]
        self.pinning: str = enum_name("pinning", in_force[1])
        self.isa: str = enum_name("isa", in_force[2])
        self.grain_size: int = in_force[3]
        self.cpus: str = in_force[4]
        self.kernels: str = in_force[5]

    def __reduce__(self) -> tuple[Any, ...]:
        return self._remake, ()

    def __repr__(self) -> str:
        return (
            f"Context({self.threads}, pinning={self.pinning!r}, isa={self.isa!r}, "
            f"cpus={self.cpus!r})"
        )


class Call(NamedTuple):
    """What the library was given for one source and one destination."""

    src: _core.Tensor
    src_axes: str
    dst: _core.Tensor
    dst_axes: str
    settings: _core.Settings
    regions: tuple[Any, ...] = ()


class Recorder(Context):
    """Stands for a context in a call that a plan may be made of, and is told of that call."""

    def __init__(self, handle: object) -> None:
        self._handle = handle
        self.call: Call | None = None


_default: object = None  # None is the library's own default context


def handle_of(context: Context | None) -> object:
    if context is None:
        return _default
    if not isinstance(context, Context):
        raise TypeError(f"context is {context!r}; it must be a quern.Context")
    return context._handle


def set_default_context(context: Context | None) -> None:
    """Sets the context of later calls that name none, in every thread. None restores the first."""
    global _default
    _default = None if context is None else handle_of(context)


def set_num_threads(threads: int) -> None:
    """Short for set_default_context(Context(threads))."""
    set_default_context(Context(threads))


def get_num_threads() -> int:
    """How many threads work on a call that names no context."""
    return _core.context_config(_default)[0]
