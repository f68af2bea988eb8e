"""Dispatch regions, and dispatches before they are split into workgroups."""

from typing import Any

import numpy as np

from iree_reshape.check.evaluator.machine import Machine, evaluates
from iree_reshape.check.evaluator.semantics.runtime import require_dims, take_shape
from iree_reshape.check.evaluator.semantics.tensors import slice_window, store_slice
from iree_reshape.check.snapshot.elements import Array
from iree_reshape.check.snapshot.program import Op


@evaluates("flow.dispatch.region")
def _dispatch_region(machine: Machine, op: Op, operands: list[Array]) -> list[Any]:
    results, dims = machine.run_region(op.regions[0], []), iter(operands)
    for value, result in zip(op.results, results, strict=True):
        require_dims(machine.types[value], dims, result)
    return results


@evaluates("flow.dispatch.workgroups")
def _workgroups(machine: Machine, op: Op, operands: list[Any]) -> list[Array]:
    _, arguments, argument_dims, result_dims = op.segments(operands)
    dims = iter(argument_dims)
    for value, argument in zip(op.segments(op.operands)[1], arguments, strict=True):
        require_dims(machine.types[value], dims, argument)
    results, dims = [], iter(result_dims)
    for value, tied in zip(
        op.results, op.attributes.get("tied_operands") or [-1] * len(op.results), strict=True
    ):
        shape = take_shape(machine.types[value], dims)
        # Each result is a fresh array that the body stores into.
        if tied < 0:
            arguments.append(np.array(machine.uninitialized(shape, machine.element(value))))
        else:
            arguments[tied] = np.array(arguments[tied])
        results.append(arguments[max(tied, -1)])
    machine.run_region(op.regions[0], arguments)
    return results


@evaluates("iree_tensor_ext.dispatch.tensor.load")
def _load(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    index, shape = slice_window(machine, op, operands, operands[0], op.results[0])
    return [np.array(operands[0][index]).reshape(shape)]


@evaluates("iree_tensor_ext.dispatch.tensor.store")
def _store(machine: Machine, op: Op, operands: list[Array]) -> list[Array]:
    store_slice(machine, op, operands, operands[1])
    return []
