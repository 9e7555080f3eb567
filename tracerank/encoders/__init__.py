"""Finding a pretrained encoder, running it, and caching what it gives."""
