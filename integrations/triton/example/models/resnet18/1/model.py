"""timm's ResNet-18 in Triton's Python backend. Any backend's model can take its place."""

from typing import Any

import numpy as np
import timm
import torch
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, _arguments: dict[str, str]) -> None:
        self.network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
        self.labels = np.array(timm.data.ImageNetInfo().label_descriptions(), dtype=object)

    def execute(self, requests: list[Any]) -> list[Any]:
        inputs = [triton.get_input_tensor_by_name(r, "pixel_values").as_numpy() for r in requests]
        with torch.inference_mode():
            logits = self.network(torch.from_numpy(np.concatenate(inputs)))
        return [self.response(part.numpy()) for part in logits.split([len(x) for x in inputs])]

    def response(self, logits: Any) -> Any:
        labels = self.labels[logits.argmax(axis=1, keepdims=True)]
        return triton.InferenceResponse(
            [triton.Tensor("logits", logits), triton.Tensor("label", labels)]
        )
