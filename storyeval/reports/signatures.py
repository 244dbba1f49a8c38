"""Reading a stored signature back into its parts."""


def parts_of(signature: str) -> dict[str, str]:
    """`mattr|v:1|window:100` gives its settings by key, and `mattr` under `name`."""
    name, *settings = signature.split("|")
    return {"name": name} | {key: value for key, _, value in (s.partition(":") for s in settings)}
