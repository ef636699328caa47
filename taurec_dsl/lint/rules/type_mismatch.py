"""An operator, a field and a value do not go together.

A list is tested with `contains`; numbers and dates take no quotes; text has an order only if its
`field` line gives one. The message gives the form that works.

Bad:

    task comedy {
      volunteer genres == "Comedy"
    }

Good:

    task comedy {
      volunteer genres contains "Comedy"
    }
"""

# Found in compiler/operators.py.
