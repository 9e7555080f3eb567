"""PDF with a text layer, on PDFium. It holds only placed letters and strokes, so its structure is told from its look."""
