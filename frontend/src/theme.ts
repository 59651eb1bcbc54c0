import { createTheme, type CSSVariablesResolver } from "@mantine/core";

export const FONTS = ["Inter Variable", "system-ui", "sans-serif"];

export const theme = createTheme({
  fontFamily: FONTS.join(),
  primaryColor: "forest",
  primaryShade: 7,
  defaultRadius: "md",
  respectReducedMotion: true,
  cursorType: "pointer",
  black: "#17202a",
  // prettier-ignore
  colors: {
    forest: ["#effaf7", "#d5f2ea", "#a9e3d5", "#79d0bd", "#4db8a4", "#2a9d8a", "#15877a", "#0f766e", "#115e59", "#134e4a"],
    dark: ["#e3e8ec", "#c3cbd3", "#a6b0ba", "#8b96a1", "#3d4751", "#313a43", "#252d35", "#1b2229", "#151b21", "#0f1419"],
  },
  headings: { fontFamily: FONTS.join(), fontWeight: "650" },
  components: {
    Anchor: { defaultProps: { underline: "always" } },
    Badge: { defaultProps: { tt: "none", lts: 0, fw: 600, radius: "sm" } },
    // Fields are marked only where they are obligatory among optional ones.
    InputWrapper: { defaultProps: { withAsterisk: false } },
    Loader: { defaultProps: { role: "img", "aria-label": "Loading" } },
    Menu: { defaultProps: { withInitialFocusPlaceholder: false } },
    Modal: {
      defaultProps: { closeButtonProps: { "aria-label": "Close" } },
      styles: { title: { fontWeight: 650 } },
    },
    Notification: {
      defaultProps: { closeButtonProps: { "aria-label": "Close" } },
      styles: { description: { color: "var(--mantine-color-text)" } },
    },
  },
});

/** Every colour that differs between the themes: light, then dark. Text keeps a contrast of 4.5. */
const COLOURS: Record<string, [string, string]> = {
  "--surface": ["#f6f8f9", "#151b21"],
  "--hover": ["#e9edf0", "#252d35"],
  "--raised": ["#ffffff", "#3d4751"],
  "--edge": ["#dde2e6", "#333d47"],
  "--focus": ["#0b63ce", "#8ec5ff"],
  "--chart-main": ["#0f766e", "#3cb5a2"],
  "--chart-chosen": ["#c2410c", "#fb8f4f"],
  "--mantine-color-dimmed": ["#56606b", "#a6b0ba"],
  "--mantine-color-placeholder": ["#6b7580", "#96a1ac"],
  "--mantine-color-error": ["#b42318", "#ffa8a0"],
  // The ends of the scale change places, so `forest.9` reads on `forest.0` in both themes.
  "--mantine-color-forest-0": ["#effaf7", "#172f2e"],
  "--mantine-color-forest-1": ["#d5f2ea", "#19403c"],
  "--mantine-color-forest-9": ["#134e4a", "#a9e3d5"],
  // Alerts, badges and verdicts: a tint, and the text that goes on it.
  "--mantine-color-forest-light": ["#d5f2ea", "#19403c"],
  "--mantine-color-forest-light-color": ["#134e4a", "#a9e3d5"],
  "--mantine-color-yellow-light": ["#fff3cd", "#3a3014"],
  "--mantine-color-yellow-light-color": ["#6b4700", "#ffdf8a"],
  "--mantine-color-orange-light": ["#ffe8d1", "#45290f"],
  "--mantine-color-orange-light-color": ["#933500", "#ffc48f"],
  "--mantine-color-red-light": ["#fde3e0", "#47201d"],
  "--mantine-color-red-light-color": ["#96190f", "#ffb4ab"],
  "--mantine-color-gray-light": ["#eef1f3", "#2b343d"],
  "--mantine-color-gray-light-color": ["#2f3944", "#d5dce2"],
  // For `c="red"` and the like.
  "--mantine-color-red-text": ["#b42318", "#ffa8a0"],
  "--mantine-color-orange-text": ["#a63c00", "#ffc48f"],
  "--mantine-color-yellow-text": ["#6b4700", "#ffdf8a"],
  "--mantine-color-gray-text": ["#56606b", "#a6b0ba"],
  "--mantine-color-red-filled": ["#c92a2a", "#c92a2a"],
  "--mantine-color-red-filled-hover": ["#b02323", "#b02323"],
};

const column = (at: 0 | 1) =>
  Object.fromEntries(Object.entries(COLOURS).map(([name, both]) => [name, both[at]]));

export const themeColours: CSSVariablesResolver = () => ({
  variables: {},
  light: column(0),
  dark: column(1),
});
