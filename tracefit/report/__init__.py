"""The trace matrix for an auditor."""
