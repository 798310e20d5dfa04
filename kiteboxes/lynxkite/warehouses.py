"""LynxKite's boxes for Hive and BigQuery, as the database boxes."""

import re
import urllib.parse

from kiteboxes.lynxkite.draft import Draft


def translate_warehouse(draft: Draft) -> None:
    """Does nothing to the boxes for JDBC. A URL in `files` replaces the box's own."""
    title, box_id = draft.original.operation_id.lower(), draft.original.id
    given = draft.context.files.get(box_id)
    if "hive" in title:
        if draft.kind == "import_database":
            draft.values["table"] = draft.take("hive_table", "text")
        if not given:
            draft.remarks.append(
                "LynxKite had the Hive server in its own settings. Set this box's `url`, like "
                f"hive://user@host:10000, or open the workspace with `files={{{box_id!r}: url}}`."
            )
    elif "bigquery" in title:
        _bigquery(draft, is_query="sql" in title)
    else:
        return
    if given:
        draft.values["url"] = given


def _bigquery(draft: Draft, is_query: bool) -> None:
    project = draft.take("project_id").strip()
    if is_query:
        # It is BigQuery's SQL, which must not be respelled as Spark's is.
        draft.values["table"] = draft.take("bq_standard_sql")
        draft.take("materialization_dataset_id")
        project = draft.take("materialization_project_id").strip()
    else:
        dataset = draft.take("dataset_id", "text").strip()
        table = draft.take("table_id", "text").strip()
        if dataset and "." not in table:
            table = f"{dataset}.{table}"
        has_project = len(re.findall("[.:]", table)) > 1
        draft.values["table"] = f"{project}.{table}" if project and not has_project else table
        draft.take("views_enabled")
    payer = draft.take("parent_project_id").strip() or project
    draft.values["url"] = f"bigquery://{urllib.parse.quote(payer, safe=':')}/"
    if draft.take("credentials_file"):
        draft.remarks.append(
            "It had a file with credentials. Put that file's path in an environment variable, and "
            "name the variable in `password_variable`."
        )
