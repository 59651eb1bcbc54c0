"""What a result is fit for: the evidence, the rules that judge it, and experts' reviews."""
