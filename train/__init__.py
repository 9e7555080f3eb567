"""Fine-tuning of pair classifiers."""
