"""A name in a predicate is neither a field of the catalog nor a define.

Column headings are put in snake case, so `Release Date` is `release_date`. Text needs its quotes.

Bad:

    task short {
      volunteer runtme <= 100
    }

Good:

    task short {
      volunteer runtime <= 100
    }
"""

# Found in compiler/predicates.py.
