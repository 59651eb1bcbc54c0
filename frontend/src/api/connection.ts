import { notifications } from "@mantine/notifications";
import type { Middleware } from "openapi-fetch";

const id = "connection";
// What a reverse proxy answers while the server behind it is down.
const GATEWAY = [502, 503, 504];

function announceLoss() {
  notifications.show({
    id,
    color: "yellow",
    autoClose: false,
    title: "No connection to the server",
    message:
      "Your work is kept, and this page goes on by itself when the server is back. Check your network, or start Rangecast again.",
  });
}

/** One notice for as long as the server does not answer. Failed queries keep asking. */
export const watchConnection: Middleware = {
  onResponse({ response }) {
    const ours = response.headers.get("Content-Type")?.includes("json");
    if (ours || !GATEWAY.includes(response.status)) return void notifications.hide(id);
    announceLoss();
    // As a failed fetch does, so that the proxy's page is never shown as our message.
    throw new TypeError(response.statusText);
  },
  onError({ request }) {
    if (!request.signal.aborted) announceLoss();
  },
};
