"""The methods of the literature that the ranker is compared with."""
