"""Connecting to BigQuery, and reading from it in Arrow batches."""

import contextlib
import json
import re
import time
import urllib.parse
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables import schemas
from kiteboxes.io.tables.warehouses.sources import is_query, options_of
from kiteboxes.runtime.stopping import raise_if_stopped

RETRY_SECONDS = 30
"""The library would try an unreachable server for ten minutes."""
DTYPES: dict[str, pl.DataType] = {
    "BOOLEAN": pl.Boolean(),
    "INTEGER": pl.Int64(),
    "FLOAT": pl.Float64(),
    "NUMERIC": pl.Decimal(38, 9),
    "BYTES": pl.Binary(),
    "DATE": pl.Date(),
    "TIME": pl.Time(),
    "DATETIME": pl.Datetime("us"),
    "TIMESTAMP": pl.Datetime("us", "UTC"),
    "STRING": pl.String(),
}
_SYNONYMS = {"BOOL": "BOOLEAN", "INT64": "INTEGER", "FLOAT64": "FLOAT", "STRUCT": "RECORD"}
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_TABLE = re.compile(r"(?:(?:([\w.:-]+)[.:])?(\w+)\.)?(\w[\w -]*)")


class Session:
    def __init__(self, url: str, key: str) -> None:
        from google.cloud import bigquery

        parts = urllib.parse.urlsplit(url)
        self._options = options_of(url, ["location", "emulator", "storage"])
        emulator = self._options.get("emulator")
        if ("storage" in self._options and not emulator) or emulator == "":
            raise KiteboxesError("Write the options like emulator=host:9050&storage=host:9060.")
        if emulator and (key or not parts.netloc):
            raise KiteboxesError("An emulator needs a project in the URL, and takes no key.")
        self._credentials, own_project = _credentials(key, is_anonymous=bool(emulator))
        if not (project := parts.netloc or own_project):
            raise KiteboxesError("Name the project, as in bigquery://project/dataset.")
        self._dataset = parts.path.strip("/")
        self.retry = bigquery.DEFAULT_RETRY.with_timeout(RETRY_SECONDS)
        self.client = bigquery.Client(
            project,
            self._credentials,
            location=self._options.get("location"),
            client_options={"api_endpoint": f"http://{emulator}"} if emulator else None,
        )

    def reference(self, name: str) -> Any:
        """The name goes into the path of requests, so only what BigQuery allows gets through."""
        from google.cloud import bigquery

        found = _TABLE.fullmatch(name.strip().strip("`"))
        if not found or not re.fullmatch(r"\w+", dataset := found[2] or self._dataset):
            raise KiteboxesError(
                f"{name!r} must be like `dataset.table` or `project.dataset.table`, or just "
                "`table` if the URL ends with a dataset."
            )
        return bigquery.DatasetReference(found[1] or self.client.project, dataset).table(found[3])

    def start(self, query: str) -> Any:
        from google.cloud import bigquery

        config = bigquery.QueryJobConfig()
        if self._dataset:
            config.default_dataset = bigquery.DatasetReference(self.client.project, self._dataset)
        return self.client.query(query, config, retry=self.retry, job_retry=None)

    def wait(self, job: Any) -> None:
        """Stop cancels the job, which would otherwise go on and be billed."""
        pause = 0.05
        try:
            while job.state != "DONE":
                time.sleep(pause := min(1.3 * pause, 0.5))
                raise_if_stopped()
                job.reload(retry=self.retry)
        except BaseException:
            with contextlib.suppress(Exception):
                job.cancel(retry=None, timeout=5)
            raise

    @contextlib.contextmanager
    def storage(self) -> Iterator[Any]:
        """The client of the Storage Read API. An emulator without that API gets None."""
        import grpc
        from google.cloud.bigquery_storage import BigQueryReadClient

        if "emulator" not in self._options:
            with BigQueryReadClient(credentials=self._credentials) as client:
                yield client
        elif address := self._options.get("storage"):
            with grpc.insecure_channel(
                address, [("grpc.max_receive_message_length", -1)]
            ) as channel:
                transport: Any = BigQueryReadClient.get_transport_class("grpc")
                yield BigQueryReadClient(transport=transport(channel=channel))
        else:
            yield None


@contextlib.contextmanager
def connected(url: str, key: str) -> Iterator[Session]:
    from google.api_core.exceptions import GoogleAPICallError

    session = Session(url, key)
    try:
        yield session
    except GoogleAPICallError as error:
        raise KiteboxesError(message_of(error)) from None
    finally:
        session.client.close()


def message_of(error: Any) -> str:
    """Without the request's URL and the query."""
    listed = [each.get("message") for each in error.errors if isinstance(each, dict)]
    return str(next(filter(None, listed), error.message))


def _credentials(key: str, is_anonymous: bool) -> tuple[Any, str | None]:
    """An emulator never gets credentials, so a URL cannot send them to another host."""
    import google.auth
    from google.auth.credentials import AnonymousCredentials
    from google.oauth2.service_account import Credentials

    if is_anonymous:
        return AnonymousCredentials(), None
    if not key:
        credentials, project = google.auth.default(_SCOPES)
        return credentials, project
    try:
        if key.lstrip().startswith("{"):
            credentials = Credentials.from_service_account_info(json.loads(key), scopes=_SCOPES)
        else:
            credentials = Credentials.from_service_account_file(key, scopes=_SCOPES)
    except Exception:  # Its message may quote the key.
        raise KiteboxesError(
            "The variable that `password_variable` names must hold a service account's key in "
            "JSON, or the path of that file."
        ) from None
    return credentials, credentials.project_id


def read(
    url: str, key: str, source: str, columns: Sequence[str], limit: int | None
) -> pl.DataFrame:
    from google.api_core.exceptions import GoogleAPICallError

    with connected(url, key) as session:
        rows = _rows_of(session, source, columns, limit)
        try:
            # That API takes no limit.
            with session.storage() if limit is None else contextlib.nullcontext() as storage:
                frame = _frame(rows(), storage)
        except GoogleAPICallError:  # It needs a permission of its own, and refuses some tables.
            frame = _frame(rows(), None)
    return schemas.only(frame.lazy(), columns).collect()


def _rows_of(session: Session, source: str, columns: Sequence[str], limit: int | None) -> Any:
    """A function that starts to read the rows. A stored table is read without a billed query."""
    if not is_query(source):
        table = session.client.get_table(session.reference(source), retry=session.retry)
        names = schemas.require_columns(columns, [field.name for field in table.schema])
        if table.table_type in ("TABLE", "SNAPSHOT"):
            fields = [field for field in table.schema if field.name in names] if columns else None
            return lambda: session.client.list_rows(table, fields, limit, retry=session.retry)
        source = f"select {', '.join(map(quoted, names))} from {quoted_table(table)}"
    session.wait(job := session.start(source))
    return lambda: job.result(max_results=limit, retry=session.retry, job_retry=None)


def _frame(rows: Any, storage: Any) -> pl.DataFrame:
    import pyarrow

    schema = pl.Schema({field.name: dtype_of(field) for field in rows.schema})
    frames = [pl.DataFrame(schema=schema)]
    # Several streams would give the rows in another order each time.
    for batch in rows.to_arrow_iterable(storage, max_stream_count=1):
        raise_if_stopped()
        # This drops Google's extension types, and makes text of decimals that Polars lacks.
        plain = frames[0].to_arrow(compat_level=pl.CompatLevel.oldest()).schema
        table = pyarrow.table([batch[field.name].cast(field.type) for field in plain], schema=plain)
        frames.append(pl.DataFrame(table))
    return pl.concat(frames)


def kind_of(field: Any) -> str:
    return _SYNONYMS.get(field.field_type, str(field.field_type))


def dtype_of(field: Any) -> pl.DataType:
    dtype = DTYPES.get(kind := kind_of(field), pl.String())
    if kind == "RECORD":
        dtype = pl.Struct({each.name: dtype_of(each) for each in field.fields})
    elif kind in ("NUMERIC", "BIGNUMERIC") and 0 < (field.precision or 0) <= 38:
        dtype = pl.Decimal(field.precision, field.scale or 0)
    elif kind in ("INTERVAL", "RANGE"):
        raise KiteboxesError(
            f"Column {field.name!r} is of the type {kind}. Cast it to STRING in a query."
        )
    return pl.List(dtype) if field.mode == "REPEATED" else dtype


def quoted(name: str) -> str:
    if not name or re.search(r"[`\\\x00-\x1f]", name):
        raise KiteboxesError(f"BigQuery does not allow the name {name!r}. Rename it first.")
    return f"`{name}`"


def quoted_table(table: Any) -> str:
    return quoted(f"{table.project}.{table.dataset_id}.{table.table_id}")
