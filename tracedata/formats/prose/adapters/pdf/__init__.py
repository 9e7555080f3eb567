"""PDF with a text layer, on PDFium. It holds only placed letters and strokes, so its look must tell its structure."""
