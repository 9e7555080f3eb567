"""AsciiDoc, read line by line. Python has no parser for it that is both permissively licensed and quick."""
