"""Say in plain words what is wrong with a request's field. The web page shows these to whoever filled it in."""

from collections.abc import Mapping
from typing import Any

_KINDS = {
    **dict.fromkeys(("int", "int_from"), "a whole number"),
    **dict.fromkeys(("dict", "model", "model_attributes"), "an object"),
    "string": "a text",
    "float": "a number",
    "bool": "true or false",
    "list": "a list",
}
_BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}


def in_words(fault: Mapping[str, Any]) -> str:
    """`fault` is one of pydantic's errors."""
    kind, limits = fault["type"], fault.get("ctx", {})
    # A union adds the name of the member that was tried, such as dict[str,any].
    place = ".".join(str(part) for part in fault["loc"][1:] if "[" not in str(part))
    field = f"The field “{place:.80}”" if place else "The request"
    match kind:
        case "json_invalid":
            return f"The body is not valid JSON, at character {place}: {limits['error']}."
        case "missing":
            return f"{field} is missing. Fill it in." if place else "The request has no body. Send one, as JSON."
        case "extra_forbidden":
            return f"{field} is not one that this request takes. Check its spelling."
        case "string_too_short" | "too_short" if limits["min_length"] == 1:
            return f"{field} is empty. Fill it in."
        case "string_too_short" | "too_short":
            return f"{field} needs at least {limits['min_length']:,} {_unit(kind)}."
        case "string_too_long" | "too_long":
            return f"{field} holds at most {limits['max_length']:,} {_unit(kind)}. Shorten it."
        case "literal_error" | "enum":
            return f"{field} must be {limits['expected']}."
        case "value_error":
            return f"{field} is not valid: {str(limits['error']).rstrip('.')}."
    if bound := next((name for name in _BOUNDS if name in limits), None):
        return f"{field} must be {_BOUNDS[bound]} {limits[bound]:,}."
    if wanted := _KINDS.get(kind.rpartition("_")[0]) if kind.endswith(("_type", "_parsing", "_float")) else None:
        return f"{field} must be {wanted}."
    return f"{field} is not valid: {fault['msg'][:1].lower()}{fault['msg'][1:]}."


def _unit(kind: str) -> str:
    return "characters" if kind.startswith("string") else "items"
