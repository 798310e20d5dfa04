"""LynxKite's workspace file, as YAML or JSON, within limits that keep a refusal quick."""

import contextlib
import re
from collections import Counter
from typing import Any

import msgspec
import yaml

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import source_file

MOST_BYTES = 4 << 20
MOST_BOXES = 1000
MOST_VALUES = 200_000
MOST_NESTING = 20

Scalar = str | bool | int | float | None

# It leaves every scalar as text, so `yes` and `007` stay as LynxKite wrote them.
_Loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_SECRET = re.compile(
    r"""(SECRET\()[^)]+ | (password=|pwd=)[^&;,]+
    | (://[^/:@\s]*:)[^/\s]+(?=@) | (:thin:[^/:@\s]+/)[^:@\s]+(?=@)""",
    re.IGNORECASE | re.VERBOSE,
)


class _Dumper(yaml.SafeDumper):
    """Writes code line by line, as it was typed."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> Any:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


class Source(msgspec.Struct, rename="camel"):
    box_id: str
    id: str


class Original(msgspec.Struct, rename="camel"):
    """A box as LynxKite wrote it."""

    id: str
    operation_id: str
    x: float = 0
    y: float = 0
    inputs: dict[str, Source] = {}
    parameters: dict[str, Scalar] = {}
    parametric_parameters: dict[str, Scalar] = {}

    @property
    def texts(self) -> dict[str, str]:
        """The text of each parameter. A parametric one hides a plain one."""
        given = self.parameters | self.parametric_parameters
        return {name: as_text(value) for name, value in given.items() if value is not None}

    def as_yaml(self) -> str:
        """The whole box, except for passwords and salts, which no workspace of ours holds."""
        fields = msgspec.to_builtins(self)
        for group in ("parameters", "parametricParameters"):
            fields[group] = {
                name: "hidden" if name == "password" else without_secrets(as_text(value))
                for name, value in fields[group].items()
                if name != "last_settings" and value is not None
            }
        return str(
            yaml.dump(fields, None, _Dumper, allow_unicode=True, sort_keys=False, width=MOST_BYTES)
        )


def as_text(value: Scalar) -> str:
    """A value as Scala would print it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def without_secrets(text: str) -> str:
    return _SECRET.sub(r"\1\2\3\4hidden", text)


def read(path: str) -> list[Original]:
    source = source_file(path)
    if source.size > MOST_BYTES:
        raise KiteboxesError(
            f"{path} is larger than a LynxKite workspace can be ({MOST_BYTES >> 20} MB)."
        )
    with source.open() as file:
        content = file.read()
    try:
        document = _document(content.decode("utf-8-sig"))
        listed = document.get("boxes") if isinstance(document, dict) else document
        if not isinstance(listed, list):
            raise ValueError("it has no list of boxes")
        if len(listed) > MOST_BOXES:
            raise ValueError(f"it has more than {MOST_BOXES:,} boxes")
        boxes = msgspec.convert(listed, list[Original], strict=False)
        for box_id, times in Counter(box.id for box in boxes).items():
            if times > 1:
                raise ValueError(f"{times} boxes have the id {box_id}")
    except (ValueError, yaml.YAMLError) as error:
        reason = " ".join(str(error).split())
        raise KiteboxesError(
            f"{path} cannot be opened as a LynxKite workspace: {reason}."
        ) from None
    return boxes


def from_yaml(text: str) -> Original:
    """The box that `as_yaml` wrote."""
    try:
        return msgspec.convert(_document(text), Original, strict=False)
    except (ValueError, yaml.YAMLError):
        raise KiteboxesError("It no longer holds the box as LynxKite wrote it.") from None


def json_parameter(text: str, shape: Any, name: str) -> Any:
    """The JSON in the parameter of that name."""
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise KiteboxesError(f"Parameter {name!r} cannot be read: {error}.") from None


def _document(text: str) -> object:
    # YAML has neither JSON's tabs nor its escaped surrogate pairs.
    with contextlib.suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text)
    _require_small(text)
    return yaml.load(text, _Loader)


def _require_small(text: str) -> None:
    """Measures the YAML before building it. An alias counts as all that it stands for."""
    values = characters = 0
    opened: list[tuple[str | None, int, int]] = []
    anchored: dict[str | None, tuple[int, int]] = {}
    for event in yaml.parse(text, _Loader):
        match event:
            case yaml.AliasEvent():
                if event.anchor not in anchored:
                    raise ValueError(f"the alias *{event.anchor} stands for nothing before it")
                values += anchored[event.anchor][0]
                characters += anchored[event.anchor][1]
            case yaml.ScalarEvent():
                anchored[event.anchor] = 1, len(event.value)
                values, characters = values + 1, characters + len(event.value)
            case yaml.CollectionStartEvent():
                opened.append((event.anchor, values, characters))
                values += 1
            case yaml.CollectionEndEvent():
                anchor, values_before, characters_before = opened.pop()
                anchored[anchor] = values - values_before, characters - characters_before
        if len(opened) > MOST_NESTING:
            raise ValueError(f"it is nested more than {MOST_NESTING} deep")
        if values > MOST_VALUES or characters > MOST_BYTES:
            raise ValueError(
                f"with its aliases written out, it has more than {MOST_VALUES:,} values "
                f"or {MOST_BYTES >> 20} MB"
            )
