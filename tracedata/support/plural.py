"""Counts in messages."""


def counted(number: int, one: str, several: str = "") -> str:
    """Such as "1 link" and "2 links". Give `several` where adding an s is not enough."""
    return f"{number} {one if number == 1 else several or one + 's'}"
