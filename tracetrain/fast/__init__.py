"""Faster training with the same gradients."""
