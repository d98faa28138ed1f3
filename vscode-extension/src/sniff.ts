// A quick look at a text. It decides when to wake up and what to offer, never what is valid.

const API_VERSION = /apiVersion["']?\s*[:：]\s*(?:[&!]\S*\s+){0,2}["']?huoban\.dev\//;
const ENVELOPE_NAME = /\.lifecycle-event\.(json|ya?ml)$/;
const ENVELOPE_KEYS = [/\boccurredAt["']?\s*:/, /\brunRef["']?\s*:/];

export function looksLikeHuoban(path: string, text: string): boolean {
  if (API_VERSION.test(text) || ENVELOPE_NAME.test(path)) return true;
  return ENVELOPE_KEYS.every((key) => key.test(text));
}

/** Whether writing these lines could have turned a file into a Huoban file. */
export function hasClue(lines: string): boolean {
  return /apiVersion|huoban|occurredAt|runRef/i.test(lines);
}

export function holdsKind(text: string, kind: "Flow" | "Run"): boolean {
  return API_VERSION.test(text) && new RegExp(`\\bkind["']?\\s*:\\s*["']?${kind}\\b`).test(text);
}

/** Decodes UTF-8 or UTF-16 well enough to find the ASCII words above. */
export function roughText(bytes: Buffer): string {
  return bytes.toString("latin1").replaceAll("\0", "");
}
