"""From texts to scored pairs, links and metrics, without fine-tuning."""
