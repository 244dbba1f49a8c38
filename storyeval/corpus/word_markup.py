"""Finding things in Word's XML, in any namespace: strict and transitional files differ."""

from xml.etree.ElementTree import Element


def find(element: Element, path: str) -> Element | None:
    return element.find("{*}" + path.replace("/", "/{*}"))


def has(element: Element, *paths: str) -> bool:
    return any(find(element, path) is not None for path in paths)


def value(element: Element, path: str) -> str | None:
    found = find(element, path)
    return None if found is None else attribute(found, "val")


def attribute(element: Element, name: str) -> str | None:
    return next((text for key, text in element.items() if key.endswith("}" + name)), None)
