import { useMediaQuery } from "@mantine/hooks";

/** A tablet or less. The style sheets turn at the same width. */
export const useSmallScreen = () =>
  useMediaQuery("(max-width: 1199px)", false, { getInitialValueInEffect: false });
