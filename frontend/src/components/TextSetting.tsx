import { TextInput, type TextInputProps } from "@mantine/core";

interface Props extends Omit<TextInputProps, "value" | "onChange"> {
  value: string | null | undefined;
  onChange: (value: string | undefined) => void;
}

/** Takes effect on Enter or on leaving it, so that half-typed text is never judged. */
export function TextSetting({ value, onChange, ...rest }: Props) {
  const commit = (text: string) =>
    text.trim() !== (value ?? "") && onChange(text.trim() || undefined);
  return (
    <TextInput
      key={value}
      {...rest}
      defaultValue={value ?? ""}
      onBlur={({ target }) => commit(target.value)}
      onKeyDown={({ key, currentTarget }) => key === "Enter" && commit(currentTarget.value)}
    />
  );
}
