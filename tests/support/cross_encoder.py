"""Builds an ONNX folder from a BERT cross-encoder's published weights, so that the reranker runs for real.

python -m tests.support.cross_encoder    prints the folder
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import snapshot_download
from onnx import numpy_helper, parser
from safetensors.numpy import load_file

from tests.support.running import MODELS

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
TOKENIZER_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json"]

# ONNX's text syntax. A tensor is named as in the checkpoint, with underscores for dots.
GRAPH = """
<ir_version: 9, opset_import: ["" : 20]>
bert (int64[B, T] input_ids, int64[B, T] attention_mask, int64[B, T] token_type_ids) => (float[B, 1] logits)
<int64 zero = {{0}}, int64 one = {{1}}, float hidden = {{-1e9}}, float seen = {{0.0}}, float scale = {{{scale}}},
 int64[4] by_head = {{0, 0, {heads}, -1}}, int64[3] by_token = {{0, 0, -1}}, int64[4] per_key = {{0, 1, 1, -1}}>
{{
    counted = CumSum(attention_mask, one)
    positions = Sub(counted, one)
    words = Gather(bert_embeddings_word_embeddings_weight, input_ids)
    places = Gather(bert_embeddings_position_embeddings_weight, positions)
    segments = Gather(bert_embeddings_token_type_embeddings_weight, token_type_ids)
    summed = Sum(words, places, segments)
    {embedded}
    padding = Equal(attention_mask, zero)
    flat_bias = Where(padding, hidden, seen)
    bias = Reshape(flat_bias, per_key)
    {layers}
    first = Gather<axis = 1>(state{last}, zero)
    pooled = Gemm<transB = 1>(first, bert_pooler_dense_weight, bert_pooler_dense_bias)
    squashed = Tanh(pooled)
    logits = Gemm<transB = 1>(squashed, classifier_weight, classifier_bias)
}}
"""


def _linear(result, source, name):
    return f"""
    {result}_matrix = Transpose({name}_weight)
    {result}_product = MatMul({source}, {result}_matrix)
    {result} = Add({result}_product, {name}_bias)"""


def _normalised(result, source, name):
    return f"{result} = LayerNormalization<epsilon = 1e-12>({source}, {name}_LayerNorm_weight, {name}_LayerNorm_bias)"


def _layer(n):
    name = f"bert_encoder_layer_{n}"
    projections = "".join(
        f"""{_linear(f"{role}{n}", f"state{n}", f"{name}_attention_self_{role}")}
        {role}{n}_split = Reshape({role}{n}, by_head)
        {role}{n}_heads = Transpose<perm = {order}>({role}{n}_split)"""
        for role, order in (("query", [0, 2, 1, 3]), ("key", [0, 2, 3, 1]), ("value", [0, 2, 1, 3]))
    )
    return f"""{projections}
    affinity{n} = MatMul(query{n}_heads, key{n}_heads)
    scaled{n} = Mul(affinity{n}, scale)
    masked{n} = Add(scaled{n}, bias)
    attention{n} = Softmax(masked{n})
    mixed{n} = MatMul(attention{n}, value{n}_heads)
    regrouped{n} = Transpose<perm = [0, 2, 1, 3]>(mixed{n})
    context{n} = Reshape(regrouped{n}, by_token)
    {_linear(f"attended{n}", f"context{n}", f"{name}_attention_output_dense")}
    residual{n} = Add(attended{n}, state{n})
    {_normalised(f"middle{n}", f"residual{n}", f"{name}_attention_output")}
    {_linear(f"wide{n}", f"middle{n}", f"{name}_intermediate_dense")}
    active{n} = Gelu(wide{n})
    {_linear(f"narrow{n}", f"active{n}", f"{name}_output_dense")}
    output{n} = Add(narrow{n}, middle{n})
    {_normalised(f"state{n + 1}", f"output{n}", f"{name}_output")}"""


def cross_encoder_folder():
    folder = MODELS / "cross-encoder-onnx"
    if not folder.exists():
        MODELS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=MODELS) as scratch:
            source = Path(
                snapshot_download(
                    MODEL, local_dir=scratch, allow_patterns=[*TOKENIZER_FILES, "model.safetensors"]
                )
            )
            built = source / "built"
            built.mkdir()
            for name in TOKENIZER_FILES:
                shutil.copy(source / name, built)
            onnx.save(_convert(source), built / "model.onnx")
            built.rename(folder)
    return folder


def _convert(source):
    config = json.loads((source / "config.json").read_text())
    heads, depth = config["num_attention_heads"], config["num_hidden_layers"]
    model = parser.parse_model(
        GRAPH.format(
            heads=heads,
            scale=(config["hidden_size"] / heads) ** -0.5,
            embedded=_normalised("state0", "summed", "bert_embeddings"),
            layers="".join(map(_layer, range(depth))),
            last=depth,
        )
    )
    for name, tensor in load_file(source / "model.safetensors").items():
        if tensor.dtype == np.float32:
            model.graph.initializer.append(numpy_helper.from_array(tensor, name.replace(".", "_")))
    return model


if __name__ == "__main__":
    print(cross_encoder_folder())
