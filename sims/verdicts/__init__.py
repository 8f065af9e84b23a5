"""Statistics on a result: intervals, rankings, paired comparisons and growth exponents."""
