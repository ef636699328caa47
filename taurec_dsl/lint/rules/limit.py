"""The sources are past one of the compiler's limits, which are far above real use.

A file may have 20 MB, and is given up after 100 syntax errors. Brackets and `not` nest 32 deep, and
so do includes. With its defines written out, a predicate may have 2,000 tests in 64 levels. A task
may have 200 constraints, a family 10,000 tasks and a suite 200,000. A tool's name is at most 64
ASCII characters, because models take no others.

Bad:

    task short {
      volunteer ((((((((((((((((((((((((((((((((((runtime <= 100))))))))))))))))))))))))))))))))))
    }

Good:

    task short {
      volunteer runtime <= 100
    }
"""

# Found in syntax/ and compiler/, by the numbers in model/limits.py.
