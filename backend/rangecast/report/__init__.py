"""What a chart is, drawing one, the page of a report, and the elements of ODMAP."""
