import SwaggerUI from "swagger-ui-dist/swagger-ui-es-bundle.js";
import "swagger-ui-dist/swagger-ui.css";
import "./docs.css";

const root = document.documentElement;
root.classList.toggle("dark-mode", root.dataset.mantineColorScheme === "dark");

// Deep links would put a link inside each operation's button, out of a screen reader's reach.
SwaggerUI({ url: "/openapi.json", dom_id: "#root", validatorUrl: null, deepLinking: false });

// Swagger UI gives a parameter's list of values no name.
new MutationObserver(() => {
  for (const list of document.querySelectorAll("[data-param-name] select:not([aria-label])"))
    list.ariaLabel = list.closest<HTMLElement>("[data-param-name]")?.dataset.paramName ?? null;
}).observe(document.body, { childList: true, subtree: true });
