"""Speed, memory and accuracy, measured beside the peers. Each module's `main` prints Markdown."""
