"""Fine-tuning of pair classifiers and sentence encoders."""
