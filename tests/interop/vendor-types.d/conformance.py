"""Whether JSON fits an SDK's type. Unlike the SDKs themselves, it refuses unknown keys."""

import types
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pydantic
from typing_extensions import NotRequired, Required, get_type_hints, is_typeddict  # noqa: UP035


def faults(value: Any, kind: Any, at: str = "$") -> list[str]:
    origin, arguments = get_origin(kind), get_args(kind)
    wrong = [f"{at}: {value!r:.60} is not {kind!r:.100}"]
    if kind in (Any, object):
        return []
    if origin in (Annotated, Required, NotRequired):
        return faults(value, arguments[0], at)
    if origin in (Union, types.UnionType):
        # The option that fits, else the one that the value most resembles.
        tried = (faults(value, option, at) for option in arguments)
        return min(
            tried, key=lambda found: (any(f.startswith(f"{at}:") for f in found), len(found))
        )
    if origin is Literal:
        return [] if value in arguments else wrong
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True)
        needed = {key for key, hint in hints.items() if get_origin(hint) is Required}
        return record_faults(value, hints, needed, at) if isinstance(value, dict) else wrong
    if isinstance(kind, type) and issubclass(kind, pydantic.BaseModel):
        fields = {field.alias or key: field for key, field in kind.model_fields.items()}
        hints = {key: field.annotation for key, field in fields.items()}
        needed = {key for key, field in fields.items() if field.is_required()}
        return record_faults(value, hints, needed, at) if isinstance(value, dict) else wrong
    if isinstance(origin, type) and issubclass(origin, Mapping):
        if not isinstance(value, dict):
            return wrong
        return record_faults(value, dict.fromkeys(value, arguments[1]), set(), at)
    if isinstance(value, list) and origin and (issubclass(origin, Iterable) or is_list(origin)):
        each = (faults(item, arguments[0], f"{at}[{i}]") for i, item in enumerate(value))
        return [fault for found in each for fault in found]
    return [] if type(value) is kind or (kind is float and type(value) is int) else wrong


def is_list(origin: type) -> bool:
    return origin.__name__ == "SequenceNotStr"


def record_faults(value: dict[str, Any], hints: Any, needed: set[str], at: str) -> list[str]:
    found = [f"{at}.{key} is missing" for key in needed - value.keys()]
    for key, item in value.items():
        found += (
            faults(item, hints[key], f"{at}.{key}") if key in hints else [f"{at}.{key} is unknown"]
        )
    return found
