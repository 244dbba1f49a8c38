"""JSON Schemas for replies, in the form that servers enforce."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

Schema = Mapping[str, Any]

_STRICT_KEYWORDS = {
    *("type", "enum", "const", "anyOf", "$ref", "$defs", "minimum", "maximum"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
}
# Servers turn a length limit into a grammar with a rule for each character.
_UNSENT_KEYWORDS = ("title", "description", "default", "minLength", "maxLength")


def object_schema(properties: Mapping[str, Schema]) -> dict[str, Any]:
    """An object with exactly these keys. All are required, or a server may reorder them."""
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


def schema_of(shape: type[BaseModel]) -> Schema:
    """The model must write every field, in the order in which the class declares them."""
    schema = shape.model_json_schema()
    for node in _nodes(schema):
        for keyword in _UNSENT_KEYWORDS:
            node.pop(keyword, None)
        if "properties" in node:
            node |= object_schema(node["properties"])
    return schema


def is_strict(schema: Schema) -> bool:
    """Whether it keeps to the subset that OpenAI enforces."""
    return schema.get("type") == "object" and all(
        node.keys() <= _STRICT_KEYWORDS
        and node.keys() & {"type", "anyOf", "$ref"}
        and (node.get("type") != "object" or node.get("additionalProperties") is False)
        and set(node.get("required", ())) == set(node.get("properties", ()))
        for node in _nodes(schema)
    )


def response_format(schema: Schema) -> dict[str, Any]:
    named = {"name": "reply", "strict": is_strict(schema), "schema": schema}
    return {"type": "json_schema", "json_schema": named}


def _nodes(schema: Any) -> Iterator[Any]:
    if isinstance(schema, Mapping):
        yield schema
        named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        for child in (*named, *schema.get("anyOf", ()), schema.get("items")):
            yield from _nodes(child)
