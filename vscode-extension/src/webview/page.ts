// What both pages do: show the content that they are sent, and report their width and clicks.

import type { FromPage, ToPage } from "./messages";

export const editor = acquireVsCodeApi();
export const content = element("content");
const nonce = document.currentScript?.nonce ?? "";
let version = 0;

export function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/** Starts the page. `changed` runs after each new content is in place. */
export function start(changed?: (subject: string) => void): void {
  let shown = "";
  window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
    version = data.version;
    showNotice(data);
    content.classList.toggle("stale", data.isStale);
    // Leave focus and selection alone when nothing changed.
    if (data.html === shown) return;
    shown = data.html;
    content.innerHTML = shown.replace("<style", `<style nonce="${nonce}"`);
    changed?.(data.subject);
  });
  document.body.addEventListener("click", activate);
  document.body.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === " ") activate(event);
  });
  const reportWidth = () => send({ type: "sized", width: window.innerWidth });
  window.addEventListener("resize", reportWidth);
  reportWidth();
}

function showNotice({ notice, noticeTarget }: ToPage): void {
  const box = element("notice");
  // The server marks names with backticks.
  box.replaceChildren(...notice.split("`").map((text, index) => (index % 2 ? asCode(text) : text)));
  box.hidden = !notice;
  if (noticeTarget === undefined) {
    box.removeAttribute("data-target");
    box.removeAttribute("tabindex");
  } else {
    box.setAttribute("data-target", String(noticeTarget));
    box.tabIndex = 0;
  }
}

function asCode(text: string): HTMLElement {
  return Object.assign(document.createElement("code"), { textContent: text });
}

function activate(event: Event): void {
  if (!(event.target instanceof Element)) return;
  const part = event.target.closest("[data-target], [data-action]");
  if (!part) return;
  event.preventDefault();
  const type = part.hasAttribute("data-action") ? "action" : "target";
  send({ type, version, index: Number(part.getAttribute(`data-${type}`)) });
}

function send(message: FromPage): void {
  editor.postMessage(message);
}
