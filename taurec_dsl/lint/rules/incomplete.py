"""Something that is required is not there.

A suite needs a domain and a task, a domain needs a `catalog`, a policy needs `says`, and a tool
needs `says` and `tells`.

Bad:

    policy short {
      require runtime <= 100
    }

    task comedy {
      volunteer genres contains "Comedy"
    }

Good:

    policy short {
      says "Pick nothing over 100 minutes."
      require runtime <= 100
    }

    task comedy {
      volunteer genres contains "Comedy"
    }
"""

# Found in compiler/.
