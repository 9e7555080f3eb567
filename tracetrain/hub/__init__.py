"""Publishing a checkpoint."""
