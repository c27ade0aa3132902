"""LiteRT's (TFLite's) RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR, in models of one operator."""

from functools import partial
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.random import Generator

from . import draw
from .calls import Resize
from .check import Array, Case, Check
from .draw import Size, pick

KERNELS = {
    "reference": OpResolverType.BUILTIN_REF,
    "optimized": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
}
OPERATORS = {
    "bilinear": (schema.BuiltinOperator.RESIZE_BILINEAR, "ResizeBilinearOptions"),
    "nearest": (schema.BuiltinOperator.RESIZE_NEAREST_NEIGHBOR, "ResizeNearestNeighborOptions"),
}
# As docs/numerics.md states them. All else is equal.
TOLERANCES = {
    ("reference", "bilinear", "float32"): 1e-6,
    ("optimized", "bilinear", "float32"): 1e-6,
    ("optimized", "bilinear", "uint8"): 1,
}


def model_of(image: Array, size: Size, filter: str, coords: str) -> bytes:
    code, options = OPERATORS[filter]
    levels = schema.QuantizationParametersT(scale=[1], zeroPoint=[0])
    src, dst = (
        schema.TensorT(
            shape=[1, *sides, image.shape[2]],
            type=getattr(schema.TensorType, image.dtype.name.upper()),
            quantization=None if image.dtype == np.float32 else levels,
        )
        for sides in (image.shape[:2], size)
    )
    size_tensor = schema.TensorT(shape=[2], type=schema.TensorType.INT32, buffer=1)
    operator = schema.OperatorT(
        inputs=[0, 1],
        outputs=[2],
        builtinOptionsType=getattr(schema.BuiltinOptions, options),
        builtinOptions=getattr(schema, options + "T")(
            alignCorners=coords == "align_corners", halfPixelCenters=coords == "half_pixel"
        ),
    )
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(code, version=3, builtinCode=code)],
        subgraphs=[schema.SubGraphT([src, size_tensor, dst], [0], [2], [operator])],
        buffers=[schema.BufferT(), schema.BufferT(np.array(size, np.int32).view(np.uint8))],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def interpret(model: bytes, resolver: Any, image: Array) -> Any:
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, image[None])
    interpreter.invoke()
    return interpreter.get_tensor(2)[0]


def drifts_out_of_bounds(n: int, m: int, coords: str) -> bool:
    """Whether integer bilinear's rounded step takes it past the image, where Quern stops."""
    span, steps = (n - 1, m - 1) if coords == "align_corners" and m > 1 else (n, m)
    step = (1024 * span + steps // 2) // steps
    return (m - 1) * step + (step // 2 - 512 if coords == "half_pixel" else 0) >= 1024 * n


def matched_coords(kernels: str, filter: str, dtype: str) -> list[str]:
    """The optimized 8-bit nearest has a fixed-point kernel of its own for asymmetric."""
    coords = ["half_pixel", "align_corners"]
    has_own_kernel = (kernels, filter) == ("optimized", "nearest") and dtype in ("uint8", "int8")
    return coords if has_own_kernel else [*coords, "asymmetric"]


def resize(rng: Generator, kernels: str, filter: str, dtype: str) -> Case:
    coords = pick(rng, *matched_coords(kernels, filter, dtype))
    source, size = draw.sizes(rng)
    if filter == "bilinear" and dtype in ("int8", "int16"):
        while any(map(partial(drifts_out_of_bounds, coords=coords), source, size)):
            source, size = draw.sizes(rng)
    image = draw.pixels(rng, (*source, pick(rng, 1, 3, 4, 8)), dtype)
    theirs = interpret(model_of(image, size, filter, coords), KERNELS[kernels], image)
    within = TOLERANCES.get((kernels, filter, dtype), 0)
    return Resize("tflite", filter, size, coords=coords).against(rng, image, theirs, within)


def checks() -> list[Check]:
    return [
        Check(
            f"LiteRT {kernels} {dtype} {filter}",
            partial(resize, kernels=kernels, filter=filter, dtype=dtype),
        )
        for kernels in KERNELS
        for filter in OPERATORS
        for dtype in ("uint8", "int8", "int16", "float32")
    ]
