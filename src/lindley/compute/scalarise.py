"""Rewrite a function of small arrays as arithmetic on single numbers.

XLA fuses elementwise arithmetic into one vectorised loop, but a sum over an axis of length two
breaks that loop apart, at some twenty times the cost. So the function is traced, and its jaxpr is
run again with each small array held as a NumPy object array of scalars. Reshaping and slicing then
cost nothing, sums become additions, and `jax.vmap` of the result is purely elementwise. Any
operation without a rule here runs unchanged.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend import core
from jax.interpreters.partial_eval import dce_jaxpr

from lindley.compute.elementary import REPLACEMENTS

LARGEST = 160  # bigger arrays stay whole: unrolling them would cost more to compile than it saves

_ELEMENTWISE = frozenset(
    "abs acos acosh add add_any and asin asinh atan atan2 atanh cbrt ceil clamp "  # noqa: SIM905
    "convert_element_type copy cos cosh digamma div eq erf erf_inv erfc exp exp2 expm1 floor ge "
    "gt integer_pow is_finite le lgamma log log1p logistic lt max min mul ne neg not or pow rem "
    "round rsqrt select_n sign sin sinh sqrt square stop_gradient sub tan tanh xor".split()
)
_FOLDS: dict[str, Callable[[Any, Any], Any]] = {
    "sum": lax.add,
    "prod": lax.mul,
    "max": lax.max,
    "min": lax.min,
    "and": lax.bitwise_and,
    "or": lax.bitwise_or,
}


def scalarise(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, in a form that is fast under `jax.vmap`."""

    def rewritten(*arguments: Any) -> Any:
        traced, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
        results = _run(traced.jaxpr, traced.consts, jax.tree.leaves(arguments))
        return jax.tree.unflatten(jax.tree.structure(shapes), map(_whole, results))

    return jax.jit(rewritten, inline=True)


def used_inputs(function: Callable[..., Any], *arguments: Any) -> Any:
    """In place of each array among the arguments, whether the function's result depends on it."""
    jaxpr = jax.make_jaxpr(function)(*arguments).jaxpr
    used = dce_jaxpr(jaxpr, [True] * len(jaxpr.outvars))[1]
    return jax.tree.unflatten(jax.tree.structure(arguments), used)


def _run(jaxpr: Any, constants: Sequence[Any], arguments: Sequence[Any]) -> list[Any]:
    values = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*constants, *arguments], strict=True))

    def read(atom: Any) -> Any:
        if isinstance(atom, core.Literal):
            return np.asarray(atom.val, atom.aval.dtype)  # type: ignore[attr-defined]
        return values[atom]

    for equation in jaxpr.eqns:
        results = _apply(equation, [read(atom) for atom in equation.invars])
        values.update(zip(equation.outvars, results, strict=True))
    return [read(atom) for atom in jaxpr.outvars]


def _apply(equation: Any, inputs: list[Any]) -> list[Any]:
    name, params = equation.primitive.name, equation.params
    if name == "jit":
        return _run(params["jaxpr"].jaxpr, params["jaxpr"].consts, inputs)

    def bind(*operands: Any) -> Any:
        return equation.primitive.bind(*operands, **equation.primitive.get_bind_params(params))

    sizes = [math.prod(atom.aval.shape) for atom in (*equation.invars, *equation.outvars)]
    if all(0 < size <= LARGEST for size in sizes):
        if name in _ELEMENTWISE:
            single = all(atom.aval.dtype == np.float32 for atom in equation.invars)
            function = REPLACEMENTS.get(name, bind) if single else bind
            return [_each(function, *map(_split, inputs), operation=name)]
        if name == "custom_jvp_call" and (result := _custom(equation, inputs)) is not None:
            return [result]
        if name in ("gather", "dynamic_slice") and _is_split(inputs[0]):
            return [_gather(bind, *inputs)]
        if rule := _RULES.get(name):
            result = rule(*map(_split, inputs), **params)
            return result if equation.primitive.multiple_results else [_objects(result)]
    result = bind(*map(_whole, inputs))
    return result if equation.primitive.multiple_results else [result]


def _is_split(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def _objects(value: Any) -> Any:
    """Undo NumPy's habit of unwrapping an object array that has no axes."""
    return value if _is_split(value) else _build((), lambda _: value)


def _build(shape: Sequence[int], element: Callable[[tuple[int, ...]], Any]) -> Any:
    result = np.empty(tuple(shape), object)
    for index in np.ndindex(*shape):
        value = element(index)
        result[index] = value if isinstance(value, _Cell) else _Cell(value)
    return result


@dataclass(eq=False)
class _Cell:
    """One scalar, wrapped so that NumPy leaves it alone, and the operation that made it."""

    value: Any
    operation: str = ""
    operands: tuple["_Cell", ...] = ()

    @property
    def is_one(self) -> bool:
        if self.operation == "convert_element_type":
            return self.operands[0].is_one
        return not isinstance(self.value, jax.core.Tracer) and bool(self.value == 1)


def _split(value: Any) -> Any:
    if _is_split(value):
        return value
    if not isinstance(value, jax.core.Tracer):
        value = np.asarray(value)
    return _build(value.shape, lambda index: value[index] if index else value)


def _whole(value: Any) -> Any:
    if not _is_split(value):
        return value
    scalars = [cell.value for cell in value.flat]
    return jnp.stack(scalars).reshape(value.shape) if value.shape else scalars[0]


def _each(function: Callable[..., Any], *arrays: Any, operation: str = "") -> Any:
    """Apply a scalar function elementwise."""
    spread = np.broadcast_arrays(*arrays)

    def element(index: tuple[int, ...]) -> _Cell:
        cells = tuple(array[index] for array in spread)
        if operation == "sub" and cells[0].is_one and (exact := _complement(cells[1])) is not None:
            return _Cell(exact, operation, cells)
        return _Cell(function(*(cell.value for cell in cells)), operation, cells)

    return _build(spread[0].shape, element)


def _complement(p: _Cell) -> Any:
    """1 - p without cancellation, if p is one of the usual ways to write a probability."""
    match p.operation, p.operands:
        case "sub", (one, x) if one.is_one:
            return x.value
        case "neg", (_Cell(operation="expm1", operands=(x,)),):
            return jnp.exp(x.value)
        case "logistic", (x,):
            return lax.logistic(-x.value)
        case "convert_element_type", (x,) if x.value.dtype == p.value.dtype:
            return _complement(x)
    return None


def _custom(equation: Any, inputs: list[Any]) -> Any:
    """Inline a function of arrays that has its own derivative, such as softplus or relu."""
    if len(equation.outvars) != 1 or not equation.outvars[0].aval.shape:
        return None
    inner = equation.params["call_jaxpr"]
    own_rule = equation.primitive.get_bind_params(equation.params)
    (whole,) = equation.primitive.bind(*map(_whole, inputs), **own_rule)
    fast = _run(inner.jaxpr, inner.consts, inputs)[0]
    if not jnp.issubdtype(whole.dtype, jnp.floating):
        return fast
    return _each(_value_and_slope, _split(fast), _split(whole))


@jax.custom_jvp
def _value_and_slope(value: Any, slope: Any) -> Any:
    """The first argument, with the derivative of the second, which is otherwise dead code."""
    return value


_value_and_slope.defjvp(lambda primals, tangents: (primals[0], tangents[1]))


def _gather(bind: Callable[..., Any], table: Any, *indices: Any) -> Any:
    """Look up positions in place of values, then select the value at each position."""
    cells = [cell.value for cell in table.flat]
    if not jnp.issubdtype(cells[0].dtype, jnp.floating):
        return bind(_whole(table), *map(_whole, indices))
    numbered = np.arange(table.size, dtype=cells[0].dtype).reshape(table.shape)

    def select(position: Any) -> Any:
        value = position  # NaN where the lookup is out of range
        for number, cell in enumerate(cells):
            value = jnp.where(position == number, cell, value)
        return value

    return _each(select, _split(bind(numbered, *map(_whole, indices))))


def _fold(kind: str) -> Callable[[_Cell, _Cell], _Cell]:
    return lambda left, right: _Cell(_FOLDS[kind](left.value, right.value))


def _reduce(kind: str, x: Any, *, axes: Sequence[int], **_: Any) -> Any:
    rows = np.moveaxis(x, axes, range(-len(axes), 0))
    shape = rows.shape[: x.ndim - len(axes)]
    return _build(shape, lambda i: functools.reduce(_fold(kind), rows[(*i, ...)].flat))


def _accumulate(kind: str, x: Any, *, axis: int, reverse: bool) -> Any:
    order = functools.partial(np.flip, axis=axis) if reverse else np.asarray
    return order(np.frompyfunc(_fold(kind), 2, 1).accumulate(order(x), axis))


def _dot(x: Any, y: Any, *, dimension_numbers: Any, preferred_element_type: Any, **_: Any) -> Any:
    def arrange(array: Any, summed: Sequence[int], batch: Sequence[int]) -> Any:
        free = [axis for axis in range(array.ndim) if axis not in (*summed, *batch)]
        return array.transpose([*batch, *free, *summed])

    (x_summed, y_summed), (x_batch, y_batch) = dimension_numbers
    x, y = arrange(x, x_summed, x_batch), arrange(y, y_summed, y_batch)
    batch, x_end, y_end = len(x_batch), x.ndim - len(x_summed), y.ndim - len(y_summed)
    x = np.expand_dims(x, tuple(range(x_end, x_end + y_end - batch)))
    y = np.expand_dims(y, tuple(range(batch, x_end)))
    products = _each(lambda a, b: jnp.multiply(a, b).astype(preferred_element_type), x, y)
    return _reduce("sum", products, axes=range(x.ndim - len(x_summed), x.ndim))


def _broadcast(x: Any, *, shape: Any, broadcast_dimensions: Any, **_: Any) -> Any:
    new = [axis for axis in range(len(shape)) if axis not in broadcast_dimensions]
    return np.broadcast_to(np.expand_dims(x, new), shape)


def _slice(x: Any, *, start_indices: Any, limit_indices: Any, strides: Any) -> Any:
    return x[(*map(slice, start_indices, limit_indices, strides or [1] * x.ndim), ...)]


def _pad(x: Any, fill: Any, *, padding_config: Any) -> Any:
    def element(index: tuple[int, ...]) -> Any:
        places = [
            divmod(i - low, gap + 1) for i, (low, _, gap) in zip(index, padding_config, strict=True)
        ]
        inside = all(0 <= i < n and not rest for (i, rest), n in zip(places, x.shape, strict=True))
        return x[tuple(i for i, _ in places)] if inside else fill[()]

    lengths = zip(x.shape, padding_config, strict=True)
    return _build([low + high + n + gap * (n - 1) for n, (low, high, gap) in lengths], element)


_RULES: dict[str, Callable[..., Any]] = {
    "broadcast_in_dim": _broadcast,
    "concatenate": lambda *xs, dimension: np.concatenate(xs, dimension),
    "dot_general": _dot,
    "iota": lambda *, dtype, shape, dimension, **_: _split(np.indices(shape, dtype)[dimension]),
    "pad": _pad,
    "reshape": lambda x, *, new_sizes, dimensions, **_: x.transpose(
        dimensions or range(x.ndim)
    ).reshape(new_sizes),
    "rev": lambda x, *, dimensions: np.flip(x, dimensions),
    "slice": _slice,
    "split": lambda x, *, sizes, axis: np.split(x, np.cumsum(sizes)[:-1], axis),
    "squeeze": lambda x, *, dimensions: x.squeeze(dimensions),
    "stack": lambda *xs, axis: np.stack(xs, axis),
    "transpose": lambda x, *, permutation: x.transpose(permutation),
    "unstack": lambda x, *, axis: [_objects(row) for row in np.moveaxis(x, axis, 0)],
    **{f"reduce_{kind}": functools.partial(_reduce, kind) for kind in _FOLDS},
    **{f"cum{kind}": functools.partial(_accumulate, kind) for kind in ("sum", "prod")},
}
