"""Fetching one published file, from its authors or from a mirror."""

import logging
import os
import shutil
from pathlib import Path

from storyeval.core import InputError

MIRROR = "STORYEVAL_DATASET_MIRROR"

_GITHUB = "https://raw.githubusercontent.com"


def download(address: str, target: Path, checksum: str | None, url: str | None = None) -> None:
    """`address` is OWNER/REPO/COMMIT/PATH. `url` is for a file that GitHub does not hold."""
    import pooch
    import requests

    if mirror := os.environ.get(MIRROR):
        url = f"{mirror.rstrip('/')}/{address}"
        remedy = f"Check the mirror that ${MIRROR} names."
    else:
        url = url or f"{_GITHUB}/{address}"
        remedy = f"Check your connection and try again, or set ${MIRROR} to a copy of the files."
    downloader = None if url.startswith(("http://", "https://")) else _copy
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, checksum, target.name, target.parent, downloader=downloader)
    except requests.HTTPError as error:
        problem = f"the server answered {str(error).partition(' for url')[0]}"
    except requests.exceptions.ChunkedEncodingError:
        problem = "the download broke off"
    except requests.RequestException as error:
        problem = f"no connection: {type(error).__name__}"
    except OSError as error:
        problem = error.strerror or str(error)
    except ValueError:
        problem = f"wrong checksum: the published file's SHA-256 is {checksum}"
    else:
        return
    raise InputError(f"Cannot download {url} ({problem}). Nothing was kept. {remedy}")


def _copy(source: str, target: str, _: object) -> None:
    shutil.copyfile(Path(source.removeprefix("file://")).expanduser(), target)
