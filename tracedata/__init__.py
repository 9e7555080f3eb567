"""Requirements and links, on disk and in memory."""

import os

# Hugging Face's libraries read this when they are imported, and every package imports this one first.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# ONNX Runtime reports to its maker from the moment that it is imported, before any call could stop it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
