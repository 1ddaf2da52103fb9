"""Linear layers in 8-bit integers, on ONNX Runtime's kernels."""

import os
from typing import Any

import numpy as np
import torch

from pictopics.base.extras import import_extra

# Seven bits: without VNNI, an x86 processor adds pairs of products in 16 bits, which saturate.
LARGEST_WEIGHT = 63


def import_runtime() -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import.
    return import_extra("onnx", "int8"), import_extra("onnxruntime", "int8")


class Int8Linear(torch.nn.Module):
    """`weight` is (outputs, inputs), with a scale for each output.

    The input's scale is computed over each whole call, so a call must hold only one image.
    """

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        onnx, runtime = import_runtime()
        columns = weight.detach().numpy().T
        scales = np.abs(columns).max(axis=0).clip(min=1e-20) / LARGEST_WEIGHT
        constants = {
            "weights": np.rint(columns / scales).astype(np.int8),
            "scales": scales,
            "zeros": np.zeros(len(scales), np.int8),
            "bias": np.zeros_like(scales) if bias is None else bias.detach().numpy(),
        }
        make, floats = onnx.helper, onnx.TensorProto.FLOAT
        inputs = ["x", *constants]
        graph = make.make_graph(
            [make.make_node("DynamicQuantizeMatMul", inputs, ["y"], domain="com.microsoft")],
            "linear",
            [make.make_tensor_value_info("x", floats, None)],
            [make.make_tensor_value_info("y", floats, None)],
            [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()],
        )
        versions = [make.make_opsetid("", 17), make.make_opsetid("com.microsoft", 1)]
        model = make.make_model(graph, opset_imports=versions, ir_version=8)
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
        self._session = runtime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self._session.run(None, {"x": tokens.contiguous().numpy()})[0])


def quantise(module: torch.nn.Module) -> None:
    """Replace every linear layer below `module`."""
    for name, child in module.named_children():
        if type(child) is torch.nn.Linear:
            setattr(module, name, Int8Linear(child.weight, child.bias))
        else:
            quantise(child)
