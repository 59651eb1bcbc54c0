"""One request that leads from a name or a file to a map, km² per zone and a report."""
