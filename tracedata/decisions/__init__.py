"""What reviewers decided, and the status that this gives each pair."""
