"""The text of the language: parser, syntax errors and formatter."""
