"""LynxKite's four boxes for Neo4j. They store a password, and ours name a variable that has it."""

import re

from kiteboxes.boxes.shared.neo4j import PASSWORD_VARIABLE
from kiteboxes.lynxkite.draft import Draft

DEFAULTS: dict[str, dict[str, object]] = {
    "import_from_neo4j": {"element_ids": True},
    "export_graph_to_neo4j": {"save_mode": "append"},
    "export_vertex_attributes_to_neo4j": {"skip_unmatched": True, "all_matches": True},
    "export_edge_attributes_to_neo4j": {
        "skip_unmatched": True,
        "all_matches": True,
        "match_ends": False,
    },
}
"""What makes each of our boxes behave as LynxKite's."""
_WHOLE_GRAPH = {
    "vertex_query": "MATCH (node) RETURN node",
    "edge_query": "MATCH ()-[rel]->() RETURN rel",
}
_LOGIN = re.compile(r"(?<=://)([^:@]*)(:.*)?@", re.DOTALL)
_NAME = re.compile(r"`((?:[^`]|``)+)`|([^`:|,&\s]+)")


def translate_neo4j(draft: Draft) -> None:
    _forget_password(draft)
    draft.values |= DEFAULTS[draft.kind]
    if login := _LOGIN.search(draft.peek("url")):
        draft.texts.setdefault("username", login[1])
        draft.texts["url"] = _LOGIN.sub("", draft.texts["url"])
        for declared in draft.context.parameters.by_mark.values():
            declared.value = _LOGIN.sub("", declared.value)
    if not draft.texts.get("url"):
        draft.texts["url"] = "bolt://localhost:7687"
    for name, query in _WHOLE_GRAPH.items():
        if draft.peek(name) == query:
            draft.take(name)
    if "to_export" in draft.declared.parameters:
        names = [
            quoted.replace("``", "`") or plain
            for quoted, plain in _NAME.findall(draft.take("labels"))
        ]
        draft.values["types" if "types" in draft.declared.parameters else "labels"] = names
        draft.values["export_all"] = not draft.peek("to_export").strip()


def _forget_password(draft: Draft) -> None:
    """A workspace parameter that the password is made of loses its value too."""
    template = str(draft.original.parametric_parameters.get("password", ""))
    for declared in draft.context.parameters.by_mark.values():
        if re.search(rf"\$(\{{[^}}]*)?\b{re.escape(declared.name)}\b", template):
            declared.kind, declared.value, declared.settings = "text_parameter", "", {}
    if draft.texts.pop("password", None) == "":
        draft.values["password_variable"] = ""
    else:
        draft.remarks.append(
            "A workspace here never holds a password. Put it in the environment variable "
            f"{PASSWORD_VARIABLE}, or name another in `password_variable`."
        )
