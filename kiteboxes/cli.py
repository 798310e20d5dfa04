"""The `kiteboxes` command."""

import argparse
import json
from collections.abc import Sequence

from kiteboxes.boxes.declare.catalogue import catalogue


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("kiteboxes", description="A visual graph-analytics workbench.")
    commands = parser.add_subparsers(required=True)
    boxes = commands.add_parser("boxes", help="list all boxes")
    boxes.add_argument("--json", action="store_true", help="as a JSON list")
    boxes.set_defaults(run=_list_boxes)
    options = parser.parse_args(arguments)
    options.run(options)
    return 0


def _list_boxes(options: argparse.Namespace) -> None:
    listed = sorted(catalogue().values(), key=lambda box: (box.category, box.title))
    if options.json:
        fields = "id", "title", "category", "lynxkite"
        print(json.dumps([{f: getattr(box, f) for f in fields} for box in listed], indent=2))
    else:
        for box in listed:
            print(f"{box.category:<24} {box.id}")
