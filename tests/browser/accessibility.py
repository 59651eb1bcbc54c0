"""axe-core's serious and critical findings on a page, in both themes."""

from pathlib import Path

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"

# Only colours differ between the themes, so the other theme is checked for those alone.
_CHECK = """async () => {
  const root = document.documentElement, own = root.dataset.mantineColorScheme, found = [];
  const still = Object.assign(document.createElement("style"), {
    textContent: "*, ::before, ::after { transition: none !important; animation: none !important }",
  });
  async function check(theme, options) {
    const { violations } = await axe.run({ resultTypes: ["violations"], ...options });
    for (const { id, impact, nodes } of violations)
      if (impact === "serious" || impact === "critical")
        for (const { html, failureSummary } of nodes)
          found.push(`${id} (${theme}): ${html.slice(0, 240)} ${failureSummary.slice(0, 320)}`);
  }
  document.head.append(still);
  await check(own ?? "light", { preload: false });
  if (own) {
    const other = (root.dataset.mantineColorScheme = own === "dark" ? "light" : "dark");
    await check(other, { preload: false, runOnly: ["color-contrast", "link-in-text-block"] });
    root.dataset.mantineColorScheme = own;
  }
  still.remove();
  return found;
}"""


def barriers(page) -> list[str]:
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE.read_text()} }}")
    # What is still loading is dimmed, so only a finding that lasts counts.
    for pause in (0, 1000, 4000):
        page.wait_for_timeout(pause)
        if not (found := page.evaluate(_CHECK)):
            break
    return found
