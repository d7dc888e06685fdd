"""Cases for the CUDA ops of models. Calls and shapes follow DeepSpeed's own wrappers and unit tests."""

from __future__ import annotations

import importlib
import inspect
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch.nn import functional

from .trial import BF16, DTYPE_NAMES, FP16, FP32, Case, Trial


def transformer(is_stochastic: bool, trial: Trial) -> tuple[Any, Any]:
    batch, tokens, width, heads = 8, 128, 128, 2
    gelu = partial(functional.gelu, approximate="tanh")
    reference = torch.nn.TransformerEncoderLayer(
        width, heads, 4 * width, 0.0, gelu, 1e-12, batch_first=True, norm_first=True
    )
    ops = importlib.import_module("deepspeed.ops.transformer.transformer")
    config = ops.DeepSpeedTransformerConfig(
        batch, width, 4 * width, heads, 0.0, 0.0, 1, 0.02, fp16=trial.dtype == FP16, stochastic_mode=is_stochastic
    )
    layer = ops.DeepSpeedTransformerLayer(config)
    counterparts = {
        "attn_qkv": "self_attn.in_proj_",
        "attn_o": "self_attn.out_proj.",
        "norm_": "norm1.",
        "attn_n": "norm2.",
        "inter_": "linear1.",
        "output_": "linear2.",
    }
    for ours, theirs in counterparts.items():
        for kind in ("weight", "bias"):
            parameter = reference.get_parameter(theirs + kind).data
            parameter.copy_((parameter + torch.randn_like(parameter) / 16).to(trial.dtype))
            getattr(layer, ours + kind[0]).data = trial.put(parameter)
    hidden = trial.random(batch, tokens, width)
    return layer(trial.put(hidden), trial.put(torch.zeros(batch, 1, 1, tokens))), reference(hidden)


def transformer_inference(trial: Trial) -> tuple[Any, Any]:
    hidden, bias = trial.random(2, 128, 512), trial.random(512)
    kernel = getattr(trial.op, f"bias_gelu_{DTYPE_NAMES[trial.dtype]}")
    return kernel(trial.put(hidden), trial.put(bias)), functional.gelu(hidden + bias, approximate="tanh")


def spatial_inference(trial: Trial) -> tuple[Any, Any]:
    image, bias = trial.random(2, 192, 16, 16), trial.random(192)
    channels_last = trial.put(image).to(memory_format=torch.channels_last)
    return trial.op.nhwc_bias_add(channels_last, trial.put(bias)), image + bias.reshape(1, -1, 1, 1)


def evoformer_attn(trial: Trial) -> tuple[Any, Any]:
    rows, tokens, heads, width = 4, 256, 4, 32
    inputs = [trial.random(1, rows, tokens, heads, width) for _ in range(3)]
    biases = [trial.random(1, rows, 1, 1, tokens), trial.random(1, 1, heads, tokens, tokens)]
    query, key, value = (tensor.transpose(-2, -3) for tensor in inputs)
    scores = query @ key.transpose(-1, -2) / width**0.5 + biases[0] + biases[1]
    attend = importlib.import_module("deepspeed.ops.deepspeed4science").DS4Sci_EvoformerAttention
    return attend(*map(trial.put, inputs), [*map(trial.put, biases)]), (scores.softmax(-1) @ value).transpose(-2, -3)


def fused_glu(trial: Trial) -> tuple[Any, Any]:
    both = trial.random(8, 1024)
    gate, up = both.chunk(2, dim=1)
    return trial.op.silu_mul(trial.put(both), 512), functional.silu(gate) * up


def random_ltd(trial: Trial) -> tuple[Any, Any]:
    hidden = trial.random(2, 64, 128)
    kept = torch.stack([torch.randperm(64)[:16].sort().values for _ in range(2)])
    expected = torch.stack([tokens[indices] for tokens, indices in zip(hidden, kept)])
    return trial.op.token_gather(trial.put(hidden), trial.put(kept.int()), True), expected


def quantizer(trial: Trial) -> tuple[Any, Any]:
    """It takes fp16, and gives back either dtype."""
    groups, bits, op = 13, 8, trial.op
    values = torch.randn(groups, 256).half()
    scale = 2 ** (bits - 1) / values.float().abs().amax(1, keepdim=True)
    expected = (values * scale).round().clamp(-128, 127) / scale
    packed, scales = op.quantize(values.to(trial.device), groups, bits, op.Symmetric)
    dequantize = op.dequantize if trial.dtype == FP16 else op.dequantize_fp32
    return dequantize(packed, scales, groups, bits, op.Symmetric), expected


def fp_quantizer(trial: Trial) -> tuple[Any, Any]:
    values, group = trial.random(4, 1024), 128
    scale = 480 / values.reshape(-1, group).abs().amax(1, keepdim=True)
    fraction, exponent = torch.frexp(values.reshape(-1, group) * scale)
    expected = (torch.ldexp((fraction * 16).round() / 16, exponent) / scale).reshape(values.shape)
    kind = importlib.import_module("deepspeed.ops.fp_quantizer").FP_Quantize
    takes_config = "quantization_config" in inspect.signature(kind).parameters
    quantizer = kind(SimpleNamespace(group_size=group, q_dtype=torch.uint8) if takes_config else group)
    return quantizer.dequantize(quantizer.quantize(trial.put(values), q_bits=8), q_bits=8), expected


def inference_core_ops(trial: Trial) -> tuple[Any, Any]:
    hidden, gain, epsilon = trial.random(37, 1024), trial.random(1024), 1e-5
    output = trial.put(torch.zeros_like(hidden))
    trial.op.rms_norm(output, trial.put(hidden), trial.put(gain), epsilon)
    return output, gain * hidden * (hidden.square().mean(-1, keepdim=True) + epsilon).rsqrt()


def ragged_device_ops(trial: Trial) -> tuple[Any, Any]:
    hidden = trial.random(96, 1024)
    # As in ragged_dtypes.h: the counts of tokens and sequences; then each sequence's start, length and two unused.
    batch, sequences = torch.tensor([96, 2]).int(), torch.tensor([[0, 64, 0, 0], [64, 32, 0, 0]]).int()
    output = trial.put(torch.zeros(2, 1024))
    trial.op.gather_for_logits(output, trial.put(hidden), trial.put(batch), trial.put(sequences))
    return output, hidden[[63, 95]]


def cutlass_ops(trial: Trial) -> tuple[Any, Any]:
    tokens, width, no_activation = 13, 2048, 6
    hidden, weights, bias = trial.random(tokens, width) / 32, trial.random(1, width, width), trial.random(1, width)
    output, rows = trial.put(torch.zeros(tokens, width)), trial.put(torch.tensor([tokens]))
    trial.op.moe_gemm(output, trial.put(hidden), trial.put(weights), trial.put(bias), rows, no_activation)
    return output, hidden @ weights[0] + bias


LAYER = "torch's TransformerEncoderLayer"
# Where a tolerance is given, the kernel approximates, chains many roundings, or may round a tie the other way.
CASES = {
    "transformer": Case(partial(transformer, False), LAYER, (FP32, FP16), tolerance=1e-2),
    "stochastic_transformer": Case(partial(transformer, True), LAYER, (FP32, FP16), tolerance=2e-2),
    "transformer_inference": Case(transformer_inference, "torch's GELU"),
    "spatial_inference": Case(spatial_inference, "torch's sum", (FP16,)),
    "evoformer_attn": Case(evoformer_attn, "attention in torch", (FP16, BF16), tolerance=3e-2),
    "fused_glu": Case(fused_glu, "SwiGLU in torch", (BF16,)),
    "random_ltd": Case(random_ltd, "torch's indexing", (FP32, FP16), tolerance=0),
    "quantizer": Case(quantizer, "int8 rounding in torch", (FP32, FP16), tolerance=1e-2),
    "fp_quantizer": Case(fp_quantizer, "fp8 rounding in torch", (BF16,), tolerance=8e-2),
    "inference_core_ops": Case(inference_core_ops, "RMS norm in torch"),
    "ragged_device_ops": Case(ragged_device_ops, "torch's indexing", tolerance=0),
    "cutlass_ops": Case(cutlass_ops, "torch's matrix product", (FP16, BF16)),
}
