"""What chains stages: `run`, `compare`, `report`, `diff`, `inspect`, `reward` and `demo`."""
