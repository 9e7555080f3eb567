"""The public data sets, and which of them share text."""
