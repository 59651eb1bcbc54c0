/* global document, localStorage, matchMedia */
// Runs before the first paint, so that a dark page never flashes white. It is a file because the
// security policy forbids inline scripts. Browsers keep assets for good: rename it if it changes.
{
  let scheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  try {
    const chosen = localStorage.getItem("mantine-color-scheme-value");
    if (chosen === "light" || chosen === "dark") scheme = chosen;
  } catch {
    // Storage is switched off, so the system decides.
  }
  document.documentElement.dataset.mantineColorScheme = scheme;
}
