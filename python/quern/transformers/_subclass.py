"""The accelerated subclass of a processor's class. Nothing in transformers itself is changed."""

from functools import cache, wraps
from inspect import isroutine
from typing import Any

from . import _call


@cache
def _foreign_methods(kind: type) -> frozenset[str]:
    """The methods that come from outside transformers, as a user's subclass or remote code does."""
    known = ("transformers", "quern", "builtins")
    owners = [each for each in kind.__mro__ if each.__module__.partition(".")[0] not in known]
    owners = [each for each in owners if "_quern_original" not in vars(each)]
    names = {name for each in owners for name, value in vars(each).items() if isroutine(value)}
    return frozenset(names - {"__init__"})


def is_overridden(processor: Any, *names: str) -> bool:
    foreign = _foreign_methods(processor.__class__)
    return any(name in foreign or name in vars(processor) for name in names)


def _is_all_familiar(processor: Any) -> bool:
    """Only transformers' own code is given deferred tensors."""
    kind: type = type(processor)
    patched = (callable(value) and hasattr(kind, name) for name, value in vars(processor).items())
    return not _foreign_methods(kind) and not any(patched)


def _steps_for(kind: type) -> type | None:
    """Imports only the back end that is in use, since the other's packages may be missing."""
    bases = {each.__name__ for each in kind.__mro__ if each.__module__.startswith("transformers.")}
    try:
        if "TorchvisionBackend" in bases:
            from ._torchvision_steps import ImageSteps, VideoSteps

            return VideoSteps if "BaseVideoProcessor" in bases else ImageSteps
        if "PilBackend" in bases:
            from ._pillow_steps import PillowSteps

            return PillowSteps
    except ImportError:  # a release that keeps them elsewhere
        pass
    return None


def _deferring(original: Any) -> Any:
    from torch.compiler import is_compiling

    from ._torchvision_steps import run_deferred

    @wraps(original.preprocess)
    def preprocess(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if is_compiling():
            return original.preprocess(self, *args, **kwargs)
        if _is_all_familiar(self):
            return run_deferred(original.preprocess, self, *args, **kwargs)
        _call.note_left("methods from outside transformers")
        return original.preprocess(self, *args, **kwargs)

    return preprocess


def _reduce(self: Any, protocol: int) -> Any:
    """Pickle finds classes by name, and this one's name is the original's."""
    if "_quern_original" not in vars(type(self)):  # somebody's subclass, with a name of its own
        return object.__reduce_ex__(self, protocol)
    return new_instance, (self._quern_original,), self.__getstate__()


def new_instance(kind: type) -> Any:
    return object.__new__(accelerated_class(kind))


@cache
def accelerated_class(kind: type) -> type:
    """A subclass under the same name, since that is saved; or `kind`, if nothing can be done."""
    steps = _steps_for(kind)
    if steps is None or issubclass(kind, steps):
        return kind
    namespace = {name: getattr(kind, name) for name in ("__module__", "__qualname__", "__doc__")}
    namespace |= {"_quern_original": kind, "__reduce_ex__": _reduce}
    if steps.__name__ != "PillowSteps":
        namespace["preprocess"] = _deferring(kind)
    return type(kind.__name__, (steps,) if issubclass(steps, kind) else (kind, steps), namespace)
