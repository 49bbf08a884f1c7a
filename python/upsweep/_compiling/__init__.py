"""From a checked call to a kernel that can run it: its source, two compilers and their cache."""
