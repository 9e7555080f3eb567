"""What the review page shows, as JSON values."""
