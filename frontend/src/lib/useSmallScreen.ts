import { useMediaQuery } from "@mantine/hooks";

/** Makes a media query true in the first render, and not only in the second. */
export const AT_ONCE = { getInitialValueInEffect: false };

/** A small laptop or less. The style sheets turn at the same width. */
export const useSmallScreen = () => useMediaQuery("(max-width: 1299px)", false, AT_ONCE);
