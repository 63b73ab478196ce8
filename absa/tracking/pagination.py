"""Collects all results of an MLflow search, which returns one page per call."""

from collections.abc import Callable
from typing import Any

from mlflow.store.entities import PagedList


def fetch_all_pages[Item](
    search: Callable[..., PagedList[Item]], *arguments: Any, **options: Any
) -> list[Item]:
    """Return all pages of `search(*arguments, **options)`, a search method of `MlflowClient`."""
    page = search(*arguments, **options)
    items = list(page)
    while page.token:
        page = search(*arguments, **options, page_token=page.token)
        items += page
    return items
