import { Alert, Button } from "@mantine/core";
import { Component, type ReactNode } from "react";

/** Keeps one part's failure from blanking the whole page. */
export class Fallback extends Component<{ message: string; children: ReactNode }> {
  state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    if (!this.state.failed) return this.props.children;
    return (
      <Alert color="yellow" m="md" mt={70}>
        {this.props.message}
        <Button
          display="block"
          mt="xs"
          size="xs"
          variant="default"
          onClick={() => location.reload()}
        >
          Reload the page
        </Button>
      </Alert>
    );
  }
}
