"""Public sets by name. `dataset:NAME` stands for plain tables that are made on first use.

- `dataset`: a set's declaration, and the cache of its tables. `download` fetches its files.
- `registry`: the known sets, and what `dataset:NAME/TABLE` means.
- `sets/`: a loader, a declaration and a list of checksums for each set.
- `api`: `list_datasets` and `save_dataset`.

To add a set, write `sets/NAME.py`, save the output of `sha256sum` for its files as
`sets/NAME.sha256`, and add it to `DATASETS` in `registry`.
"""

from storyeval.datasets.dataset import Dataset
from storyeval.datasets.registry import DATASETS, dataset_named, source_of, table_of, table_path

__all__ = ["DATASETS", "Dataset", "dataset_named", "source_of", "table_of", "table_path"]
