"""One transaction on a Neo4j server. A password is never stored, passed on or shown."""

import contextlib
import itertools
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl

from kiteboxes.errors import Cancelled, KiteboxesError
from kiteboxes.io.destinations import Claim
from kiteboxes.io.neo4j.names import Names
from kiteboxes.io.tables.databases import password_in
from kiteboxes.runtime.stopping import raise_if_stopped

T = TypeVar("T")

BATCH_ROWS = 10_000
NOTHING_WRITTEN = "Nothing was written."

# Otherwise Python prints each hint of the server, and the errors that we report ourselves.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Transaction:
    def __init__(self, transaction: Any, agent: str) -> None:
        self._transaction = transaction
        self.names = Names.of(agent)
        self.is_in_doubt = False
        """Whether a commit was sent, and the server has not said that it failed."""

    def batches(self, query: str, parameters: dict[str, Any]) -> Iterator[list[Any]]:
        records = self.records(query, parameters)
        while batch := list(itertools.islice(records, BATCH_ROWS)):
            yield batch

    def records(self, query: str, parameters: dict[str, Any]) -> Iterator[Any]:
        """The records of a query that only reads. The server sends them as they are taken."""
        result = self._transaction.run(query, parameters)
        for number, record in enumerate(result):
            if not number % BATCH_ROWS:
                raise_if_stopped()
            yield record
        if result.consume().query_type not in ("r", None):
            raise KiteboxesError("A query may only read. What it changed was rolled back.")

    def rows(self, query: str, parameters: dict[str, Any] | None = None) -> list[Any]:
        raise_if_stopped()
        return list(self._transaction.run(query, parameters))

    def count(self, query: str, parameters: dict[str, Any] | None = None) -> int:
        return int(self.rows(query, parameters)[0][0])

    def change(self, query: str, parameters: dict[str, Any], expected: int) -> None:
        """Runs a query that returns how many nodes or relationships it has changed."""
        if self.count(query, parameters) != expected:
            raise KiteboxesError("Somebody else changed the database meanwhile. Run it again.")

    def commit(self) -> None:
        from neo4j.exceptions import ClientError

        self.is_in_doubt = True
        try:
            self._transaction.commit()
        except ClientError:
            self.is_in_doubt = False
            raise


@dataclass(frozen=True)
class Server:
    url: str
    username: str
    password_variable: str
    """The name of the environment variable. It is looked up only where the connection is made."""
    database: str

    def read(self, work: Callable[[Transaction], T]) -> T:
        """The transaction is never committed, so not even a lenient server keeps a change."""
        return self._guarded(work, None)

    def write(self, claim: Claim, work: Callable[[Transaction], T]) -> T:
        """Commits all that `work` did, or nothing. The driver's own retries are not used."""
        return self._guarded(work, claim)

    def _guarded(self, work: Callable[[Transaction], T], claim: Claim | None) -> T:
        """What it raises comes without password or traceback."""
        password = password_in(self.password_variable)
        transaction, is_done = None, False
        try:
            with self._begin(password, "WRITE" if claim else "READ") as transaction:
                result, is_done = work(transaction), True
                if claim:
                    claim()
                    transaction.commit()
                return result
        except (Cancelled, MemoryError):
            raise
        except KiteboxesError as error:
            if not claim or is_done:  # A refused claim knows what another attempt has written.
                raise
            cause = str(error)
        except (Exception, pl.exceptions.PanicException) as error:
            cause = _cause(error, writes=bool(claim))
            cause = f"In {self.url}: {cause.replace(password, '***') if password else cause}"
        if transaction and transaction.is_in_doubt:
            cause += (
                " The server did not confirm the commit, so either all of it is there or none. "
                "Look at the database before you run it again."
            )
        elif claim:
            cause += f" {NOTHING_WRITTEN}"
        raise KiteboxesError(cause)

    @contextlib.contextmanager
    def _begin(self, password: str, access: str) -> Iterator[Transaction]:
        import neo4j

        auth = (self.username, password) if password else None
        driver = neo4j.GraphDatabase.driver(self.url, auth=auth, telemetry_disabled=True)
        session = driver.session(
            database=self.database or None, default_access_mode=access, fetch_size=BATCH_ROWS
        )
        try:
            transaction = session.begin_transaction()
            yield Transaction(transaction, transaction.run("RETURN 1").consume().server.agent)
        finally:
            # Hanging up rolls back at once, even if Stop has interrupted the driver mid-message.
            driver.close()
            with contextlib.suppress(Exception):
                session.close()


def _cause(error: BaseException, *, writes: bool) -> str:
    """The server's or the driver's words, and the remedy where we know one."""
    code = str(getattr(error, "code", None) or type(error).__name__)
    text = str(getattr(error, "message", None) or error)
    if code == "BrokenRecordError":
        text = f"The driver cannot read a value: {error.__cause__}"
    advice = ""
    if "Security" in code:
        advice = " Check `username` and `password_variable`."
    elif code == "ServiceUnavailable":
        advice = " Check `url`, and that the server is running."
    elif writes and re.search("Memory.*(Limit|Error)", code):
        advice = (
            " A write is one transaction. Raise the server's `dbms.memory.transaction.total.max` "
            "and its heap, or load the graph by way of Export to Neo4j CSV."
        )
    return f"{text.strip().removesuffix('.')}.{advice}"
