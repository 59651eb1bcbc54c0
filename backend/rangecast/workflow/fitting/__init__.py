"""From a spec to the procedure that builds its model, and how well that did."""
