"""The shape and strides of a tensor that has no values yet.

PyTorch works them out on meta tensors. Its answers are kept, since a processor asks the same
questions for every picture, and on small ones they would take longer than the resize.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch

REMEMBERED = 4096


class Form(NamedTuple):
    shape: torch.Size
    strides: tuple[int, ...]
    offset: int
    is_contiguous: bool

    @staticmethod
    def of(x: torch.Tensor) -> "Form":
        return Form(x.shape, x.stride(), x.storage_offset(), x.is_contiguous())


@lru_cache(REMEMBERED)
def contiguous(shape: tuple[int, ...]) -> Form:
    return Form.of(torch.empty(shape, device="meta"))


@lru_cache(REMEMBERED)
def meta_tensor(form: Form) -> torch.Tensor:
    last = sum((size - 1) * stride for size, stride in zip(*form[:2], strict=True))
    memory = torch.empty(form.offset + max(last, 0) + 1, device="meta")
    return memory.as_strided(*form[:3])


class Rearranged(NamedTuple):
    forms: Sequence[Form]
    is_tuple: bool
    is_view: bool


_rearranged: dict[Any, Rearranged] = {}


def rearranged(func: Callable[..., Any], form: Form, args: Any, kwargs: Any) -> Rearranged:
    """What `func` makes of a tensor of this form. The other arguments are numbers and slices."""
    key = func, form, repr(args), repr(kwargs)  # slices cannot be hashed before Python 3.12
    if (known := _rearranged.get(key)) is None:
        x = meta_tensor(form)
        result = func(x, *args, **kwargs)
        is_tuple = isinstance(result, tuple)
        is_view = is_tuple or result.untyped_storage() is x.untyped_storage()
        forms = [Form.of(each) for each in (result if is_tuple else [result])]
        if len(_rearranged) >= REMEMBERED:
            _rearranged.clear()
        known = _rearranged[key] = Rearranged(forms, is_tuple, is_view)
    return known
