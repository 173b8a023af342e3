"""Quantise the exported parser to 8-bit arithmetic, which halves the time of its LSTMs.

ONNX Runtime's quick kernels scale each tensor by its least and greatest value, so a sentence's
parse would depend on the others in its batch. Every state therefore gets two more units, the
bounds, which hold the greatest and the least value that any unit can have at that word.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

_BOUNDS = np.array([1, -1], np.float32)
_LARGEST_WEIGHT = 63  # 7 bits, or sums of products overflow on processors without VNNI
_LARGEST_EMBEDDING = 3.0  # few sums of clues lie beyond, and those are clipped
_EMBEDDING_STEP = 2.0**-12  # on this grid a sum is exact, in whatever order it is taken
_SATURATING_BIAS = 30
_GATES = 4  # input, output, forget and cell, in that order
_CONTRIB = "com.microsoft"


def quantise(model: onnx.ModelProto) -> None:
    """Rewrite the embedding, the LSTMs and the linear layers that read their states."""
    graph = _Graph(model.graph)
    lstms = graph.nodes("LSTM")
    state_width = 2 * graph.weights[lstms[0].input[2]].shape[2]
    _bound_embedding(graph, lstms[0])
    for level, lstm in enumerate(lstms):
        _quantise_lstm(graph, lstm, directions_read=2 if level else 1)
    for product in graph.nodes("MatMul"):
        if len(graph.weights.get(product.input[1], ())) == state_width:
            _quantise_linear(graph, product)
    graph.save()
    model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))


class _Graph:
    """An ONNX graph as a list of nodes and a dict of weights, for editing."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph
        self.order = list(graph.node)
        self.weights = {own.name: numpy_helper.to_array(own) for own in graph.initializer}

    def nodes(self, kind: str) -> list[onnx.NodeProto]:
        return [node for node in self.order if node.op_type == kind]

    def add(self, owner: onnx.NodeProto, *arrays: np.ndarray) -> list[str]:
        """Add weights, and give their names."""
        names = [f"{owner.name}/{len(self.weights) + place}" for place in range(len(arrays))]
        self.weights.update(zip(names, arrays, strict=True))
        return names

    def replace(self, old: onnx.NodeProto, *new: onnx.NodeProto) -> None:
        place = self.order.index(old)
        self.order[place : place + 1] = new

    def save(self) -> None:
        """Write back whatever the outputs still depend on."""
        needed, kept = {output.name for output in self._graph.output}, []
        for node in reversed(self.order):
            if needed.intersection(node.output):
                needed.update(node.input)
                kept.append(node)
        weights = [numpy_helper.from_array(w, n) for n, w in self.weights.items() if n in needed]
        graph = self._graph
        graph.CopyFrom(
            helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, weights)
        )


def _bound_embedding(graph: _Graph, first_lstm: onnx.NodeProto) -> None:
    name = graph.nodes("Gather")[0].input[0]
    table = np.round(graph.weights[name].astype(np.float32) / _EMBEDDING_STEP) * _EMBEDDING_STEP
    bounds = np.tile(_LARGEST_EMBEDDING * _BOUNDS, (len(table), 1))
    graph.weights[name] = np.hstack([table, bounds]).astype(np.float16)
    (summing,) = (node for node in graph.order if first_lstm.input[0] in node.output)
    limits = graph.add(summing, *map(np.array, -_LARGEST_EMBEDDING * _BOUNDS))
    clipping = helper.make_node("Clip", ["unclipped", *limits], summing.output)
    summing.output[0] = "unclipped"
    graph.replace(summing, summing, clipping)


def _quantise_lstm(graph: _Graph, lstm: onnx.NodeProto, directions_read: int) -> None:
    """Add the bounds to an LSTM, and round its weights.

    A bound's gates are always open, so its cell counts the words and it holds ±tanh(count).
    """
    inputs, recurrent, biases = (graph.weights[name] for name in lstm.input[1:4])
    biases = _with_bounds(biases, 1, 2 * _GATES).reshape(2, 2, _GATES, -1)
    biases[:, 0, :, -2:] = _SATURATING_BIAS
    biases[:, 0, -1, -2:] *= _BOUNDS
    inputs = _with_bounds(_with_bounds(inputs, 1, _GATES), 2, directions_read)
    recurrent = _with_bounds(_with_bounds(recurrent, 1, _GATES), 2, 1)
    input_weights, *input_scaling = graph.add(lstm, *_as_integers(inputs.mT))
    recurrent_weights, *recurrent_scaling = graph.add(lstm, *_as_integers(recurrent.mT))
    weights = [input_weights, recurrent_weights, *graph.add(lstm, biases.reshape(2, -1))]
    unused = [""] * 4  # lengths, both first states, and peepholes
    quantised = helper.make_node(
        "DynamicQuantizeLSTM",
        [lstm.input[0], *weights, *unused, *input_scaling, *recurrent_scaling],
        lstm.output[:1],
        domain=_CONTRIB,
        direction="bidirectional",
        hidden_size=recurrent.shape[2],
    )
    graph.replace(lstm, quantised)


def _quantise_linear(graph: _Graph, product: onnx.NodeProto) -> None:
    (adding,) = (node for node in graph.order if product.output[0] in node.input)
    (bias,) = (name for name in adding.input if name in graph.weights)
    weights = graph.add(product, *_as_integers(_with_bounds(graph.weights[product.input[1]], 0, 2)))
    inputs = [product.input[0], *weights, bias]
    graph.replace(
        adding, helper.make_node("DynamicQuantizeMatMul", inputs, adding.output, domain=_CONTRIB)
    )


def _with_bounds(weights: np.ndarray, axis: int, parts: int) -> np.ndarray:
    """Add zeros for the bounds after each equal part of an axis."""
    ends = np.arange(1, parts + 1) * weights.shape[axis] // parts
    return np.insert(weights, ends.repeat(len(_BOUNDS)), 0, axis)


def _as_integers(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Round weights, and give each output column's scale and zero point."""
    scales = np.abs(weights).max(axis=-2).clip(min=1e-6) / _LARGEST_WEIGHT
    integers = np.round(weights / scales[..., None, :]).astype(np.int8)
    return integers, scales, np.zeros(scales.shape, np.int8)
