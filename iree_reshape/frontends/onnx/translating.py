"""Takes a model's nodes, one by one, through their lowerings."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import onnx
from onnx import AttributeProto, helper

from iree_reshape.frontends.imported import TensorInfo
from iree_reshape.frontends.onnx.graph import LOWERINGS, OnnxBlock, Unsupported, Value, at_site, lower, site
from iree_reshape.frontends.onnx.inference import code_of, describe, dtype_of
from iree_reshape.frontends.onnx.loading import ModelFile
from iree_reshape.frontends.onnx.lowerings.element_types import is_narrow, weight
from iree_reshape.frontends.onnx.sizes import Dim, Dynamic
from iree_reshape.frontends.onnx.upgrading import lower_at_opset

Values = ChainMap[str, Any]
"""By name. Each is a `Value`, a list of them for a sequence, or None for an optional that is absent."""


@dataclass
class Translation:
    body: OnnxBlock
    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]


@dataclass(frozen=True)
class _Scope:
    """The model's graph, or one call of a function."""

    opsets: dict[str, int]
    attributes: dict[str, AttributeProto]
    label: str = ""
    """For all of its nodes, if they are not the model's own."""


class _StaleShapes(Exception):
    """The file states a shape that its inputs contradict, as it does if only those were made dynamic."""


def translate(model: Path | onnx.ModelProto) -> Translation:
    file = ModelFile(model)
    try:
        return _Translator(file, trusts_shapes=True).translate()
    except _StaleShapes:
        return _Translator(file, trusts_shapes=False).translate()


class _Translator:
    def __init__(self, file: ModelFile, trusts_shapes: bool) -> None:
        self._file, self._trusts_shapes = file, trusts_shapes
        self._functions = {(f.domain, f.name, f.overload): f for f in file.proto.functions}

    def translate(self) -> Translation:
        graph = self._file.proto.graph
        weights = _initializers(graph)
        inputs = {value.name: self._argument(value) for value in graph.input if value.name not in weights}
        body = OnnxBlock(list(inputs.values()))
        with at_site(block=body, input_sizes=frozenset(d for x in inputs.values() for d in x.shape)):
            scope = _Scope(_opsets(self._file.proto.opset_import) or {"": 1}, {})
            body.results = self._graph(graph, scope, ChainMap(), *body.arguments)
        if not body.results:
            raise self._file.error("the model has no outputs")
        outputs = zip((value.name for value in graph.output), body.results, strict=True)
        return Translation(body, self._describe("input", inputs.items()), self._describe("output", outputs))

    def _argument(self, value: onnx.ValueInfoProto) -> Value:
        try:
            if not value.type.HasField("tensor_type"):
                raise Unsupported("only tensors are supported")
            if (shape := _shape_of(value)) is None:
                raise Unsupported("the file must state its rank, though its sizes may be dynamic")
            return Value(dtype_of(value.type.tensor_type.elem_type), shape)
        except Unsupported as reason:
            raise self._file.error(f"cannot take the input {value.name!r}: {reason}") from None

    def _describe(self, role: str, values: Iterable[tuple[str, Any]]) -> tuple[TensorInfo, ...]:
        infos = []
        for name, value in values:
            if not isinstance(value, Value) or is_narrow(value.dtype):
                kind = f"a tensor of {value.dtype}" if isinstance(value, Value) else "no tensor"
                raise self._file.error(f"the {role} {name!r} is {kind}, which is not supported")
            shape = tuple(dim if isinstance(dim, int) else dim.name for dim in value.shape)
            infos.append(TensorInfo(str(name), shape, value.dtype))
        return tuple(infos)

    def _graph(self, graph: onnx.GraphProto, scope: _Scope, outer: Values, *arguments: Any) -> list[Any]:
        values = outer.new_child()
        for name, tensor in _initializers(graph).items():
            with at_site(label=f"node {name!r} (initializer)"):
                values[name] = weight(self._file.array(tensor))
        names = [value.name for value in graph.input if value.name not in values.maps[0]]
        if len(names) != len(arguments):
            raise Unsupported(f"its subgraph has {len(names)} inputs, not {len(arguments)}")
        values.update(zip(names, arguments, strict=True))
        # Inside a loop, a file may state the shapes of the first iteration.
        stated = (
            {} if outer else {value.name: _shape_of(value) for value in [*graph.value_info, *graph.output]}
        )
        return self._nodes(graph.node, [value.name for value in graph.output], scope, values, stated)

    def _nodes(
        self,
        nodes: Iterable[onnx.NodeProto],
        outputs: Sequence[str],
        scope: _Scope,
        values: Values,
        stated: dict,
    ) -> list[Any]:
        """Files that tools have edited often list a node after its users."""
        pending = list(nodes)
        while pending:
            later = []
            for node in pending:
                if all(name in values for name in _reads(node)):
                    self._node(node, scope, values, stated)
                else:
                    later.append(node)
            if len(later) == len(pending):
                name = next(name for name in _reads(later[0]) if name not in values)
                raise self._file.error(f"{_label(later[0])} reads {name!r}, which nothing gives")
            pending = later
        for name in outputs:
            if name not in values:
                raise self._file.error(f"nothing gives the output {name!r}")
        return [values[name] for name in outputs]

    def _node(self, node: onnx.NodeProto, scope: _Scope, values: Values, stated: dict) -> None:
        label, inputs = scope.label or _label(node), [values[name] if name else None for name in node.input]
        shapes = [stated.get(name) if self._trusts_shapes else None for name in node.output]
        earlier_nodes = len(site.get().block.nodes)
        try:
            with at_site(label=label, outputs=len(node.output), stated_shape=next(iter(shapes), None)):
                results = self._apply(node, inputs, scope, values)
            results = results if isinstance(results, tuple) else (results,)
            if any(node.output[len(results) :]):
                raise Unsupported(f"only its first {len(results)} outputs are supported")
        except Unsupported as reason:
            raise self._file.error(f"cannot build {label}: {reason}") from None
        except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            types = ", ".join("a sequence" if isinstance(x, list) else describe(x) for x in inputs) or "none"
            raise self._file.error(f"cannot build {label} with inputs of {types}: {error}") from error
        new = [output for added in site.get().block.nodes[earlier_nodes:] for output in added.outputs]
        for name, result, shape in zip(node.output, results, shapes, strict=False):
            if name:
                values[name] = result
            if shape is not None and isinstance(result, Value):
                refined = _refine(result.shape, shape, _has_untracked_shape(node, inputs))
                result.shape = refined if result in new else result.shape

    def _apply(self, node: onnx.NodeProto, inputs: list[Any], scope: _Scope, values: Values) -> Any:
        domain = _domain(node.domain)
        opset = scope.opsets.get(domain, 1)
        bound = (
            (a.name, scope.attributes.get(a.ref_attr_name) if a.ref_attr_name else a) for a in node.attribute
        )
        given = {name: attribute for name, attribute in bound if attribute is not None}
        if function := self._functions.get((node.domain, node.op_type, node.overload)):
            return self._call(function, inputs, given, scope.opsets, scope.label)
        if (op_type := f"{domain}.{node.op_type}" if domain else node.op_type) not in _LOWERED:
            body, defaults = _function_body(node, opset, inputs, given)
            return self._call(body, inputs, defaults | given, {}, site.get().label)
        attributes = {name: self._attribute(attribute, scope, values) for name, attribute in given.items()}
        while inputs and inputs[-1] is None:
            inputs = inputs[:-1]
        if op_type == "Split":
            attributes["num_outputs"] = len(node.output)
        return (
            lower(op_type, inputs, attributes)
            if domain
            else lower_at_opset(op_type, opset, inputs, attributes)
        )

    def _call(
        self, function: onnx.FunctionProto, inputs: list[Any], given: dict, opsets: dict[str, int], label: str
    ) -> tuple[Any, ...]:
        defaults = {attribute.name: attribute for attribute in function.attribute_proto}
        scope = _Scope(opsets | _opsets(function.opset_import), defaults | given, label)
        values = ChainMap(dict(zip(function.input, inputs, strict=False)), dict.fromkeys(function.input))
        # ONNX's bodies name optional outputs that they give only when asked.
        outputs = [name for name in function.output if any(name in node.output for node in function.node)]
        results = dict(zip(outputs, self._nodes(function.node, outputs, scope, values, {}), strict=True))
        return tuple(results.get(name, values.get(name)) for name in function.output)

    def _attribute(self, attribute: AttributeProto, scope: _Scope, values: Values) -> Any:
        """A subgraph becomes a Python function from its inputs to a list of its outputs."""
        value = helper.get_attribute_value(attribute)
        match attribute.type:
            case AttributeProto.GRAPH:
                return partial(self._graph, value, scope, values)
            case AttributeProto.TENSOR | AttributeProto.SPARSE_TENSOR:
                return self._file.array(value)
            case AttributeProto.STRING:
                return value.decode()
            case AttributeProto.STRINGS:
                return [string.decode() for string in value]
        return value


_LOWERED = {*LOWERINGS, "Upsample"}


def _function_body(
    node: onnx.NodeProto, opset: int, inputs: list[Any], given: dict[str, AttributeProto]
) -> tuple[onnx.FunctionProto, dict[str, AttributeProto]]:
    """ONNX's definition of an op by other ops, and the defaults of its attributes."""
    domain = _domain(node.domain)
    if not onnx.defs.has(node.op_type, opset, domain):
        raise Unsupported(f"opset {opset} of {domain or 'ai.onnx'!r} has no such op that is known here")
    schema = onnx.defs.get_schema(node.op_type, opset, domain)
    for name in given.keys() - schema.attributes.keys():
        raise Unsupported(f"its attribute {name!r} is not supported")
    dependent = schema.context_dependent_function_opset_versions
    if not (versions := dependent or schema.function_opset_versions):
        raise Unsupported("this op is not supported")
    version = max((version for version in versions if version <= opset), default=min(versions))
    if dependent:
        call = helper.make_node(
            node.op_type, [name if x else "" for name, x in zip(node.input, inputs, strict=True)], node.output
        )
        for name, attribute in given.items():
            call.attribute.append(attribute)
            call.attribute[-1].name = name
        types = [_type_proto(x).SerializeToString() for x in inputs]
        body = schema.get_context_dependent_function_with_opset_version(
            version, call.SerializeToString(), types
        )
    else:
        body = schema.get_function_with_opset_version(version)
    if not body:
        raise Unsupported("ONNX does not define it for these types and attributes")
    defaults = {name: x.default_value for name, x in schema.attributes.items() if x.default_value.type}
    return onnx.FunctionProto.FromString(body), defaults


def _type_proto(value: Any) -> onnx.TypeProto:
    if not isinstance(value, Value):
        return onnx.TypeProto()
    shape = [dim if isinstance(dim, int) else None for dim in value.shape]
    return helper.make_tensor_type_proto(code_of(value.dtype), shape)


def _refine(inferred: tuple[Dim, ...], stated: tuple[Dim, ...], is_untracked: bool) -> tuple[Dim, ...]:
    """A stated size counts only where inference can't know it."""
    if len(inferred) != len(stated):
        raise _StaleShapes
    refined = []
    for have, claim in zip(inferred, stated, strict=True):
        is_known = isinstance(have, int) or any(Dynamic((x,)) in site.get().input_sizes for x in have.symbols)
        if is_known and isinstance(claim, int) and claim != have:
            raise _StaleShapes
        says_more = is_untracked if isinstance(claim, int) else claim.name is not None
        refined.append(claim if says_more and not is_known else have)
    return tuple(refined)


def _has_untracked_shape(node: onnx.NodeProto, inputs: list[Any]) -> bool:
    if node.op_type not in ("ConstantOfShape", "Expand", "Reshape") or not inputs:
        return False
    return inputs[-1].value is None and (inputs[-1].sizes is None or None in inputs[-1].sizes)


def _shape_of(value: onnx.ValueInfoProto) -> tuple[Dim, ...] | None:
    def size(dim: onnx.TensorShapeProto.Dimension) -> Dim:
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            return dim.dim_value
        # Converters write -1, "?" or "None" for sizes that have nothing to do with each other.
        name = str(dim.dim_param)
        return Dynamic.unknown() if re.fullmatch(r"\W*|None|-1", name) else Dynamic.named(name)

    tensor = value.type.tensor_type
    return tuple(map(size, tensor.shape.dim)) if tensor.HasField("shape") else None


def _initializers(graph: onnx.GraphProto) -> dict[str, Any]:
    return {t.name: t for t in graph.initializer} | {t.values.name: t for t in graph.sparse_initializer}


def _reads(node: onnx.NodeProto) -> Iterator[str]:
    """Also what its subgraphs read from outside."""
    yield from filter(None, node.input)
    for graph in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
        own = {x.name for x in graph.input}.union(_initializers(graph), *(x.output for x in graph.node))
        read = [*(name for inner in graph.node for name in _reads(inner)), *(x.name for x in graph.output)]
        yield from (name for name in read if name not in own)


def _label(node: onnx.NodeProto) -> str:
    """A node with no name goes by its first output."""
    name = node.name or next(filter(None, node.output), "")
    return f"node {str(name)!r} ({str(node.op_type).encode('unicode_escape').decode()})"


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _opsets(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(opset.domain): opset.version for opset in imports}
