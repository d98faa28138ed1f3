// Someone who types a text straight through, and never looks at a list of suggestions.

import { setTimeout } from "node:timers/promises";
import type { Window } from "./window";

/** Long enough for a list to open on an idle machine. No result depends on whether it does. */
const PAUSE = 120;

/** Numbers from 0 up to 1, the same for each seed. */
export class Dice {
  private state: number;

  constructor(seed: number) {
    this.state = Math.imul(seed + 1, 2654435761) >>> 0;
  }

  next(): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return this.state / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(...options: T[]): T {
    return options[Math.floor(this.next() * options.length)] as T;
  }
}

export class Typist {
  constructor(
    private readonly w: Window,
    private readonly dice: Dice,
  ) {}

  /** Types into an empty file. Tab and Shift+Tab move the indent by `step` columns. */
  async write(text: string, step: number): Promise<void> {
    let indent = 0;
    for (const [number, line] of text.split("\n").entries()) {
      const content = line.trimStart();
      const wanted = line.length - content.length;
      if (number > 0) await this.w.press("Enter");
      await this.pauseSometimes(0.2);
      if (!content) continue;
      for (; indent < wanted; indent += step) await this.w.press("Tab");
      for (; indent > wanted; indent -= step) await this.w.press("Shift+Tab");
      await this.line(content);
      if (/[{[]$/.test(content)) {
        // VS Code closes a bracket only if it has had time to colour the line.
        await this.w.press("Delete");
        indent += step;
      }
    }
  }

  /** The worst pace for a list: it opens in a pause, and then the keys outrun the server. */
  private async line(content: string): Promise<void> {
    const value = content.lastIndexOf(" ") + 1;
    const cut = value + Math.floor(this.dice.next() * (content.length - value));
    await this.keys(content.slice(0, cut), 0);
    await this.pauseSometimes(0.7);
    await this.keys(content.slice(cut), this.dice.pick(0, 0, 15, 50));
    await this.pauseSometimes(0.4);
  }

  private async keys(text: string, delay: number): Promise<void> {
    for (const part of text.split(/(\p{Script=Han}+)/u)) {
      if (/\p{Script=Han}/u.test(part)) await this.compose(part);
      else await this.w.page.keyboard.type(part, { delay });
    }
  }

  /** An input method shows Latin letters first, and then puts the characters in their place. */
  private async compose(characters: string): Promise<void> {
    const session = await this.w.page.context().newCDPSession(this.w.page);
    for (const text of ["d", "dr", "dr a"]) {
      const cursor = { selectionStart: text.length, selectionEnd: text.length };
      await session.send("Input.imeSetComposition", { text, ...cursor });
      await this.pauseSometimes(0.2);
    }
    await session.send("Input.insertText", { text: characters });
    await session.detach();
  }

  private async pauseSometimes(probability: number): Promise<void> {
    if (this.dice.chance(probability)) await setTimeout(PAUSE);
  }
}
