"""The text does not parse.

The message says what was expected, and names the usual slips: curly quotes, `=` for `==`, a
misspelt keyword, a bracket left open. The rest of the file is still checked.

Bad:

    task gentle {
      volunteer content_rating = "PG"
    }

Good:

    task gentle {
      volunteer content_rating == "PG"
    }
"""

# Found in syntax/slips.py.
