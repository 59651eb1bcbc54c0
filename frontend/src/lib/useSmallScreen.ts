import { useMediaQuery } from "@mantine/hooks";

/** Makes a media query true in the first render, and not only in the second. */
export const AT_ONCE = { getInitialValueInEffect: false };

/** A tablet or less. The style sheets turn at the same width. */
export const useSmallScreen = () => useMediaQuery("(max-width: 1199px)", false, AT_ONCE);
