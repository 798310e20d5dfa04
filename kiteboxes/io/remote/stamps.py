"""What a store says about a file without sending it, and how far that can be trusted."""

from dataclasses import dataclass

HASHED_UP_TO = 4 << 20
"""A small file can be rewritten within one tick of the file system's clock, so it is hashed."""


@dataclass(frozen=True)
class Stamp:
    size: int | None = None
    tag: str = ""
    """Differs for different content, as a strong ETag or a checksum does."""
    modified: str = ""
    """The time of the last change, if it is so long ago that another change would show in it."""

    def version(self, size: int) -> str:
        """Changes when the file of this size does. It is empty if only the content can tell."""
        if self.tag:
            return f"{size} bytes, tag {self.tag}"
        if self.modified and size > HASHED_UP_TO:
            return f"{size} bytes, modified {self.modified}"
        return ""
