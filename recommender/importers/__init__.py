"""One reader per file format: a stream in, plain records out."""
