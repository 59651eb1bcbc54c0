import { Alert, Text } from "@mantine/core";
import { withoutFlags } from "../../api/problems";
import { ResponseChoice } from "./ColumnChoices";
import type { Props } from "./recordChoices";

/** Asks which column holds what was found, where the file cannot tell. */
export function ResponseQuestion(choices: Props) {
  const question = choices.dataset.info?.question;
  if (!question) return null;
  return (
    <Alert color="yellow" p="xs">
      <Text size="sm" mb="xs">
        {withoutFlags(question)}
      </Text>
      <ResponseChoice {...choices} />
    </Alert>
  );
}
