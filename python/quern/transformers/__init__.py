"""Runs transformers' image and video processors on Quern, with the same outputs.

processor = accelerate(AutoProcessor.from_pretrained(name))
"""

import copy
from typing import Any, TypeVar

from ._call import Report, reporting_to
from ._subclass import accelerated_class

__all__ = ["Report", "accelerate", "explain"]

Processor = TypeVar("Processor")


def accelerate(processor: Processor) -> Processor:
    """A copy of `processor`, of its class and with its outputs, that runs on Quern.

    It takes an image processor, a video processor, or a processor that holds them. Anything else,
    such as a tokenizer, is returned as it is. The argument is not changed.
    """
    kind: type = type(processor)
    if (faster := accelerated_class(kind)) is not kind:
        result = copy.copy(processor)
        result.__class__ = faster
        return result
    if not any(base.__name__ == "ProcessorMixin" for base in kind.__mro__):
        return processor
    result = copy.copy(processor)
    vars(result).update({name: accelerate(part) for name, part in vars(processor).items()})
    return result


def explain(processor: Any, /, *args: Any, **kwargs: Any) -> Report:
    """Calls an accelerated processor with these arguments, and tells what Quern took over."""
    report = Report()
    with reporting_to(report):
        processor(*args, **kwargs)
    return report
