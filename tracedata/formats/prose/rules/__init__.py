"""The rules that find requirements in a stream of blocks, whatever its format."""
