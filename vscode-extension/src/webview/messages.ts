// What a view and its page say to each other.

export interface ToPage {
  /** Changes when the view is opened on another object. */
  subject: string;
  /** Changes with each answer, so that a click on an older one can be told apart. */
  version: number;
  html: string;
  /** Why the content is missing, incomplete or out of date; empty when all is well. */
  notice: string;
  /** The `data-target` of the place that the notice is about. */
  noticeTarget?: number;
  isStale: boolean;
}

export type FromPage =
  | { type: "sized"; width: number }
  /** `index` is that of a `data-target` or a `data-action`. */
  | { type: "target" | "action"; version: number; index: number };
