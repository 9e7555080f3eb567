"""The default method: wording, meaning, the shape of the matrix and the known pairs, as one probability."""
