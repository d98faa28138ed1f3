// Opens the Huoban view.

import type { Locator } from "playwright-core";
import type { Window } from "./window";

/** Gives the view the whole side bar, and returns its rows. */
export async function openExplorer(w: Window): Promise<Locator> {
  await w.ready();
  await setExpanded(w.page.locator(".sidebar .pane-header").first(), false);
  await setExpanded(explorerHeader(w), true);
  return explorerRows(w);
}

export function explorerHeader(w: Window): Locator {
  return w.page.locator(".pane-header", { hasText: "Huoban" });
}

export function explorerRows(w: Window): Locator {
  return w.page.locator(".pane", { has: explorerHeader(w) }).locator(".monaco-list-row");
}

async function setExpanded(header: Locator, wanted: boolean): Promise<void> {
  const isExpanded = (await header.getAttribute("aria-expanded")) === "true";
  if (isExpanded !== wanted) await header.locator(".title").click();
}

export async function widenSideBar(w: Window, width: number): Promise<void> {
  const box = await w.page.locator(".part.sidebar").boundingBox();
  if (!box) throw new Error("The side bar is hidden");
  await w.page.mouse.move(box.x + box.width, box.y + 100);
  await w.page.mouse.down();
  await w.page.mouse.move(box.x + width, box.y + 100, { steps: 5 });
  await w.page.mouse.up();
}
