"""Writing small workspaces in LynxKite's format."""

import json

import yaml

import kiteboxes as kb
from kiteboxes.engine import Job


def box(box_id, operation, inputs=None, parametric=None, /, **parameters):
    wires = {plug: {"boxId": source, "id": "graph"} for plug, source in (inputs or {}).items()}
    return {
        "id": box_id,
        "operationId": operation,
        "x": 0,
        "y": 0,
        "inputs": wires,
        "parameters": parameters,
        "parametricParameters": parametric or {},
    }


def on_example(operation, parametric=None, **parameters):
    """The example graph, `eg`, and after it the box `it`."""
    plug = "input" if operation.startswith("SQL") else "graph"
    return [
        box("eg", "Create example graph"),
        box("it", operation, {plug: "eg"}, parametric, **parameters),
    ]


def anchor(*declared, **parameters):
    listed = [dict(zip(["id", "kind", "defaultValue"], each, strict=True)) for each in declared]
    return box("anchor", "Anchor", parameters=json.dumps(listed), **parameters)


def opened(folder, engine, boxes, **options):
    path = folder / "workspace.yaml"
    path.write_text(yaml.safe_dump(boxes), "utf-8")
    return kb.Workspace.from_lynxkite(path, engine=engine, **options)


def errors(ws):
    """The error of each box that has one of its own."""
    plans = ws.planner.plans(ws.diagram.boxes, ws.boxes, Job())
    return {
        i: plan.error.cause for i, plan in plans.items() if plan.error and plan.error.box_id == i
    }
