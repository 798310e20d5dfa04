"""The parameters that name a Neo4j server."""

from typing import Annotated

from kiteboxes.boxes.declare import Context, SharedHelp
from kiteboxes.boxes.shared.databases import BoltUrl, Variable
from kiteboxes.io.neo4j.server import Server
from kiteboxes.runtime.extras import require_extra

URL_HELP = SharedHelp("Such as `bolt://localhost:7687` or `neo4j+s://host`, without a password.")
Url = Annotated[str, BoltUrl(), URL_HELP]
Username = Annotated[str, SharedHelp("The user to log in as.")]
PasswordVariable = Annotated[
    Variable,
    SharedHelp("The environment variable that holds the password. Empty if the server needs none."),
]
DatabaseName = Annotated[str, SharedHelp("The database. By default, the user's home database.")]
PASSWORD_VARIABLE = "NEO4J_PASSWORD"


def server_at(
    context: Context, url: str, username: str, password_variable: str, database: str
) -> Server:
    sent = f" with the password in {password_variable}" * bool(password_variable)
    context.require_trust(f"connects to {url}{sent}")
    require_extra("neo4j", "neo4j")
    return Server(url, username, password_variable, database)
