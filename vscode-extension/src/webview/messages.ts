// What a view and its page say to each other.

export interface ToPage {
  title: string;
  html: string;
  /** Why the content is missing or out of date; empty when it is current. */
  notice: string;
}

export type FromPage = { type: "loaded" } | { type: "reveal"; target: number };
