"""There is no such policy, persona, tool, argument, fact, parameter, warning or included file.

The message gives the nearest name, and `check --fix` writes it where no other comes close.

Bad:

    task comedy {
      services "Hulu"
      volunteer genres contains "Comedy"
      policies availabilty
    }

Good:

    task comedy {
      services "Hulu"
      volunteer genres contains "Comedy"
      policies availability
    }
"""

# Found in compiler/reporter.py.
