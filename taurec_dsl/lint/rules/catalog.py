"""The catalog cannot be read, or could be read in more than one way.

Nothing is guessed. The message gives the row, the column and the value, and the line that would
settle it. An ambiguous column is an error only if the suite uses it.

Bad:

    domain movies {
      catalog "movies.json"
      key director
    }

    task comedy {
      volunteer genres contains "Comedy"
    }

Good:

    domain movies {
      catalog "movies.json"
      key id
    }

    task comedy {
      volunteer genres contains "Comedy"
    }
"""

# Found in catalog/, and placed by compiler/domains.py.
