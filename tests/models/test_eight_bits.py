import numpy as np
import onnx
import pytest

from partface.models import catalogue, converted
from partface.models.eight_bits import in_eight_bits
from partface.models.graphs import Graph, constants_of, settings_of
from partface.models.runtime import open_session

CHANNELS = 16


def random_network(rng):
    """Every kind of layer, with channels of unlike sizes, and slopes on both sides of 0 and of 1."""
    graph = Graph()

    def convolved(source, inputs, side, **settings):
        sizes = np.exp(rng.normal(0, 0.7, (CHANNELS, 1, 1, 1)))
        filters = rng.normal(size=(CHANNELS, inputs, side, side)) * sizes / (side * inputs**0.5)
        bias = rng.normal(0, 0.2, CHANNELS)
        return graph.add("Conv", source, np.float32(filters), np.float32(bias), pads=[side // 2] * 4, **settings)

    def prelu(source):
        return graph.add("PRelu", source, np.float32(rng.uniform(-1.5, 1.5, (CHANNELS, 1, 1))))

    deep = prelu(convolved(prelu(convolved(graph.planes(1 / 128, 128), 4, 3)), 1, 3, group=CHANNELS))
    fine = graph.add("Relu", convolved(deep, CHANNELS, 1))
    coarse = convolved(graph.add("MaxPool", fine, kernel_shape=[2, 2], strides=[2, 2]), CHANNELS, 1)
    both = graph.add("Add", fine, graph.add("Resize", coarse, "", np.float32([1, 1, 2, 2]), mode="nearest"))
    return graph.model([graph.channels_last(both)], ["n", 8, 8, 4])


def results_of(model, pictures):
    shown = onnx.ModelProto.FromString(model.SerializeToString())
    names = [node.output[0] for node in model.graph.node]
    shown.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names[:-1])
    return dict(zip(names, open_session(shown.SerializeToString()).run(names, {"pictures": pictures}), strict=True))


@pytest.mark.parametrize("seed", range(8))
def test_a_network_in_8_bits_gives_nearly_what_it_gives_in_floats(seed):
    rng, axes = np.random.default_rng(seed), (0, 2, 3)
    model, pictures = random_network(rng), rng.integers(0, 256, (20, 8, 8, 4), np.uint8)
    results = results_of(model, pictures)
    ranges = {name: np.stack([each.min(axes), each.max(axes), each.mean(axes)]) for name, each in results.items()}
    (rounded,) = open_session(in_eight_bits(model, ranges).SerializeToString()).run(None, {"pictures": pictures})
    exact = results[model.graph.output[0].name]
    assert np.linalg.norm(rounded - exact) < 0.05 * np.linalg.norm(exact)


@pytest.mark.parametrize("model", [catalogue.DEFAULT, catalogue.YUNET], ids=lambda model: model.name)
def test_no_two_weights_can_saturate_a_processor_without_vnni(networks, model):
    converted.session(model, "cpu", retry=False)
    network = onnx.load(converted.converted_path(model))
    dense = [node for node in network.graph.node if node.op_type == "QLinearConv"]
    filters = [constants_of(network)[node.input[3]] for node in dense if settings_of(node).get("group", 1) == 1]
    ordered = [np.sort(each.reshape(len(each), -1).astype(int)) for each in filters]
    assert 255 * max(abs(np.r_[each[:, :2].sum(1), each[:, -2:].sum(1)]).max() for each in ordered) < 2**15
