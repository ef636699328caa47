"""A name is declared twice, or a line that a block may have once is given twice.

Each kind of declaration has names of its own, but a define may not share a field's.

Bad:

    task evening {
      volunteer genres contains "Comedy"
    }

    task evening {
      volunteer genres contains "Drama"
    }

Good:

    task comedy_evening {
      volunteer genres contains "Comedy"
    }

    task drama_evening {
      volunteer genres contains "Drama"
    }
"""

# Found in compiler/reporter.py.
