"""A `history` line has an id that is not in the catalog.

Ids are compared as exact text. If the text is an item's title, the message gives that item's id. A
catalog with no key has only row numbers for ids, so it can have no history.

Bad:

    task comedy {
      history "Goose Patrol"
      volunteer genres contains "Comedy"
    }

Good:

    task comedy {
      history "m03"
      volunteer genres contains "Comedy"
    }
"""

# Found in compiler/personas.py.
