"""Turn the trained networks into the files that the engine loads."""

import hashlib
from pathlib import Path

import onnx
from onnx import TensorProto, helper

from fraudlang.language.parsing.builtin import engine
from fraudlang.language.parsing.builtin.training.quantising import quantise


def finish_weights(folder: Path) -> None:
    """Rewrite the networks that PyTorch exported to `folder` for speed, and name the result."""
    trained = _digest(folder)
    segmenter, parser = (onnx.load(folder / n) for n in (engine.SEGMENTER_FILE, engine.PARSER_FILE))
    quantise(parser)
    onnx.save(_over_many_groups(segmenter), folder / engine.SEGMENTER_FILE)
    onnx.save(_over_many_groups(parser), folder / engine.PARSER_FILE)
    version = f"builtin-{trained[:12]}+{_digest(folder)[:4]}\n"
    (folder / engine.VERSION_FILE).write_text(version, encoding="utf-8")


def _digest(folder: Path) -> str:
    names = engine.CLUES_FILE, engine.SEGMENTER_FILE, engine.PARSER_FILE
    return hashlib.sha256(b"".join((folder / name).read_bytes() for name in names)).hexdigest()


def _over_many_groups(model: onnx.ModelProto) -> onnx.ModelProto:
    """Make a network for sentences of one length take a list of such groups.

    A batch is then one call, which need not wait for Python's lock between groups. Each distinct
    spelling is embedded once, and a group holds the number of each word's spelling.
    """
    graph, nodes = model.graph, list(model.graph.node)
    states = next(node for node in nodes if node.op_type.endswith("LSTM")).input[0]
    cut = 1 + next(place for place, node in enumerate(nodes) if states in node.output)
    embedding, rest = nodes[:cut], nodes[cut:]
    embedding[-1].output[0] = "embedded"
    for node in rest:  # which asks the input only for its first two dimensions
        node.input[:] = ["group" if name == "spellings" else name for name in node.input]
    outer = {name for node in embedding for name in node.input}
    kinds = {output.name: output.type.tensor_type.elem_type for output in graph.output}
    lookup = [
        helper.make_node("Constant", [], ["first_axis"], value_ints=[0]),
        helper.make_node("Squeeze", ["embedded", "first_axis"], ["table"]),
    ]
    body = helper.make_graph(
        [helper.make_node("Gather", ["table", "group"], [states]), *rest],
        "one_group",
        [helper.make_tensor_value_info("group", TensorProto.INT32, ["words", "sentences"])],
        graph.output,
        [own for own in graph.initializer if own.name not in outer],
    )
    mapping = helper.make_node("SequenceMap", ["groups"], [f"all_{n}" for n in kinds], body=body)
    whole = helper.make_graph(
        [*embedding, *lookup, mapping],
        graph.name,
        [*graph.input, helper.make_tensor_sequence_value_info("groups", TensorProto.INT32, None)],
        [helper.make_tensor_sequence_value_info(f"all_{n}", k, None) for n, k in kinds.items()],
        [own for own in graph.initializer if own.name in outer],
    )
    return helper.make_model(whole, opset_imports=model.opset_import, ir_version=model.ir_version)
