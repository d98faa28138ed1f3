// What both pages do: show the content that they are sent, and report clicks on its targets.

import type { FromPage, ToPage } from "./messages";

export const editor = acquireVsCodeApi();
export const content = element("content");
const nonce = document.currentScript?.nonce ?? "";

export function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/** Starts the page. `changed` runs after each new content is in place. */
export function start(changed?: (title: string) => void): void {
  let shown = "";
  window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
    const notice = element("notice");
    notice.textContent = data.notice;
    notice.hidden = !data.notice;
    content.classList.toggle("stale", Boolean(data.notice));
    // Leave focus and selection alone when nothing changed.
    if (data.html === shown) return;
    shown = data.html;
    content.innerHTML = shown.replace("<style", `<style nonce="${nonce}"`);
    changed?.(data.title);
  });
  content.addEventListener("click", revealTarget);
  content.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === " ") revealTarget(event);
  });
  send({ type: "loaded" });
}

function revealTarget(event: Event): void {
  const part = event.target instanceof Element ? event.target.closest("[data-target]") : null;
  if (!part) return;
  event.preventDefault();
  send({ type: "reveal", target: Number(part.getAttribute("data-target")) });
}

function send(message: FromPage): void {
  editor.postMessage(message);
}
