"""The Python method of each box, made from its declaration."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_origin

from kiteboxes.boxes.declare import File
from kiteboxes.boxes.declare.box_type import APPLY_TO, BoxType
from kiteboxes.boxes.declare.signature import REQUIRED, alternatives


def install(declared: BoxType, owner: type, call: Callable[..., Any]) -> None:
    """Gives `owner` a method that does `call(self, declared.id, args, kwargs)`."""
    if not isinstance(inspect.getattr_static(owner, declared.id, None), _BoxMethod | None):
        raise TypeError(f"A box cannot be named {declared.id}: {owner.__name__} uses that name.")
    setattr(owner, declared.id, _BoxMethod(declared, owner, call))


class _BoxMethod:
    """Builds the method when it is first looked up, to keep start-up quick."""

    def __init__(self, declared: BoxType, owner: type, call: Callable[..., Any]) -> None:
        self._declared = declared
        self._owner = owner
        self._call = call

    def __get__(self, instance: object, owner: type) -> Any:
        return self._method if instance is None else self._method.__get__(instance)

    @functools.cached_property
    def _method(self) -> Any:
        declared, call = self._declared, self._call

        def method(self: object, /, *args: Any, **kwargs: Any) -> Any:
            return call(self, declared.id, args, kwargs)

        method.__name__ = declared.id
        method.__qualname__ = f"{self._owner.__name__}.{declared.id}"
        method.__doc__ = declared.docstring
        method.__signature__ = signature(declared)  # type: ignore[attr-defined]
        return method


class _Source(str):
    """An annotation that prints as the source text it holds."""

    __repr__ = str.__str__


def signature(declared: BoxType) -> inspect.Signature:
    """The method's signature: further inputs and main parameters by position, others by keyword."""
    argument = inspect.Parameter
    positional = [
        argument(
            plug.name,
            argument.POSITIONAL_OR_KEYWORD,
            default=None if plug.optional else REQUIRED,
            annotation=_Source("Handle" + " | None" * plug.optional),
        )
        for plug in list(declared.inputs.values())[1:]
    ]
    parameters = [
        argument(
            p.name,
            argument.POSITIONAL_OR_KEYWORD if p.positional else argument.KEYWORD_ONLY,
            default=None if p.name.startswith(APPLY_TO) else p.default,
            annotation=_Source(_plain(p.annotation)),
        )
        for p in declared.parameters.values()
    ]
    order = list(inspect.signature(declared.function).parameters)
    listed = sorted(
        positional + parameters,
        key=lambda a: order.index(a.name) if a.name in order else len(order),
    )
    first = argument("self", argument.POSITIONAL_OR_KEYWORD)
    return inspect.Signature([first, *listed], return_annotation=_Source("Handle"))


def _plain(annotation: Any) -> str:
    """The annotation's source text, without our markers."""
    [inner] = alternatives(annotation)
    origin, args = get_origin(inner), get_args(inner)
    if origin is Annotated:
        text = "str | PathLike[str]" if isinstance(args[-1], File) else _plain(args[0])
    elif origin is Literal:
        text = f"Literal[{', '.join(map(repr, args))}]"
    elif origin:
        text = f"{origin.__name__}[{', '.join(map(_plain, args))}]"
    else:
        text = inner.__name__
    return text if inner == annotation else f"{text} | None"
