"""A story's metric values as the cache holds them."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from storyeval.core import Failure, NotApplicable, Span, Story
from storyeval.metrics.metric import Located, Metric
from storyeval.runs.cache import Memo, code_version

Values = dict[str, Any]


def memo_for(metrics: Sequence[Metric], folder: Path | None) -> Memo[Values] | None:
    if folder is None or not all(metric.cacheable for metric in metrics):
        return None
    signatures = sorted(str(metric.signature) for metric in metrics)
    inputs = sorted({name for metric in metrics for name in (*metric.needs, *metric.consults)})
    signature = " ".join([code_version("metrics"), *signatures])
    return Memo(folder, signature, tuple(inputs), _encode, _decode)


def _encode(values: Values) -> Values | None:
    if any(isinstance(value, Failure) for value in values.values()):
        return None
    return {name: _encode_value(value) for name, value in values.items()}


def _encode_value(value: Any) -> Any:
    if isinstance(value, NotApplicable):
        return {"reason": value.reason}
    if isinstance(value, Located):
        return {"value": value.value, "spans": [(span.start, span.end) for span in value.spans]}
    if isinstance(value, np.ndarray):
        return {"hashes": b64encode(value.astype("<u8").tobytes()).decode()}
    return value


def _decode(story: Story, kept: Values) -> Values:
    return {name: _decode_value(value) for name, value in kept.items()}


def _decode_value(kept: Any) -> Any:
    match kept:
        case {"reason": reason}:
            return NotApplicable(reason)
        case {"value": value, "spans": spans}:
            return Located(value, tuple(Span(*span) for span in spans))
        case {"hashes": hashes}:
            return np.frombuffer(b64decode(hashes), "<u8")
    return kept
