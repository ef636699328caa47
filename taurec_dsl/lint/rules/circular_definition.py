"""Defines refer to each other, so none of them has a meaning.

The message shows the cycle.

Bad:

    define cosy = short and rating >= 6
    define short = cosy and runtime <= 100

    task cosy_night {
      volunteer cosy
    }

Good:

    define cosy = short and rating >= 6
    define short = runtime <= 100

    task cosy_night {
      volunteer cosy
    }
"""

# Found in compiler/defines.py.
