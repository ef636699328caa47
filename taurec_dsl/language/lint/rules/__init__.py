"""One file for each diagnostic code, with its page of the manual.

A rule that the linter checks is a module, whose docstring is its page. An error that the parser or
the compiler finds has only its page, in Markdown.
"""
