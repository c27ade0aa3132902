"""The example's preprocessing as it is usually written: Pillow and torchvision, in Python."""

import io
from typing import Any

import torch
import triton_python_backend_utils as triton
from PIL import Image, ImageOps
from torchvision import transforms

TRANSFORM = transforms.Compose(
    [
        transforms.Resize(235, transforms.InterpolationMode.BICUBIC),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


def picture(item: Any) -> Image.Image:
    if item.dtype != object:
        return Image.fromarray(item)
    image = Image.open(io.BytesIO(item[0]))
    ImageOps.exif_transpose(image, in_place=True)
    return image if image.mode == "RGB" else image.convert("RGB")


def response(request: Any) -> Any:
    items = triton.get_input_tensor_by_name(request, "images").as_numpy()
    values = torch.stack([TRANSFORM(picture(item)) for item in items])
    return triton.InferenceResponse([triton.Tensor("pixel_values", values.numpy())])


class TritonPythonModel:
    def initialize(self, _arguments: dict[str, str]) -> None:
        torch.set_num_threads(1)  # there is an instance for each CPU

    def execute(self, requests: list[Any]) -> list[Any]:
        return [response(request) for request in requests]
