import { Button, Text } from "@mantine/core";
import { Link } from "react-router";
import { Header } from "./Header";
import { Page } from "./Page";

export function NotFound() {
  return (
    <>
      <Header />
      <Page title="No such page">
        <Text>Check the address. A link that was sent to you may have been cut short.</Text>
        <Button component={Link} to="/" w="fit-content">
          Go to your projects
        </Button>
      </Page>
    </>
  );
}
