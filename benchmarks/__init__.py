"""Speed, memory and accuracy, measured beside the peers. Each module prints Markdown tables."""
