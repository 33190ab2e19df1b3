"""Text from files and from outside."""

from pathlib import Path

from hermes_hookspecs import InvalidInput

REDACTED = "[redacted]"  # what a model is shown in the place of a secret


def read_text(path: Path, max_bytes: int) -> str:
    """Read a file that a person wrote. The error names the cause; the caller names the file."""
    try:
        if path.exists() and not path.is_file():  # opening a pipe would hang
            raise InvalidInput("it is not a file")
        if path.stat().st_size > max_bytes:
            raise InvalidInput(f"it is larger than the limit of {max_bytes:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput("it is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InvalidInput(f"it cannot be read: {error.strerror}") from error


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON and file names can hold and UTF-8 cannot."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def excerpt(text: str, length: int) -> str:
    """Return the start of the text on one line, marked if it was cut."""
    line = " ".join(text.split(maxsplit=length)[:length])
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"
