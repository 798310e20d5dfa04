"""What the URLs and the sources of Hive and BigQuery have in common."""

import re
import urllib.parse
from collections.abc import Collection

from kiteboxes.errors import no_such

_QUERY = re.compile(
    r"\s*(\(|--|/\*|#|(select|with|from|values|show|describe)[\s(*`'\"])", re.IGNORECASE
)


def warehouse_of(url: str) -> str | None:
    """The name of the extra that the URL needs, if it is a warehouse's."""
    return {"hive": "hive", "bigquery": "bigquery"}.get(url.partition("://")[0])


def is_query(source: str) -> bool:
    return bool(_QUERY.match(source))


def options_of(url: str, known: Collection[str]) -> dict[str, str]:
    options = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(url).query, True))
    for name in options.keys() - known:
        raise no_such("option of the URL named", name, known)
    return options
