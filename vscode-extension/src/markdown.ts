// Markdown to HTML that can do nothing but point at documents and at the answer's own actions:
// no raw HTML, images or web links.

import MarkdownIt from "markdown-it";

/** How the server begins a heading that holds a status. */
const MARKS: Partial<Record<string, string>> = { "✗ ": "false", "? ": "unknown" };
const ACTION = /^action:(\d+)$/;
const SHORT = 20;

/** A link to `action:N` becomes a button. Any other gets a `data-target` that indexes `links`. */
export function render(markdown: string): { html: string; links: string[] } {
  const links: string[] = [];
  const parser = new MarkdownIt({ html: false }).disable("image");
  const { rules } = parser.renderer;
  parser.validateLink = (link) => /^(file|untitled):/.test(link) || ACTION.test(link);
  parser.normalizeLink = (link) => link;
  rules.link_open = (tokens, index) => {
    const link = String(tokens[index]?.attrGet("href"));
    const action = ACTION.exec(link)?.[1];
    return action
      ? `<a role="button" tabindex="0" data-action="${action}">`
      : `<a role="link" tabindex="0" data-target="${links.push(link) - 1}">`;
  };
  // A line may break after a dot or a slash in a long name, but not at a short name's hyphen.
  rules.text = (tokens, index) =>
    parser.utils
      .escapeHtml(tokens[index]?.content ?? "")
      .replace(/[./](?=\p{L})/gu, "$&<wbr>")
      .replace(/[\w-]+/g, (word) =>
        word.includes("-") && word.length <= SHORT ? `<span class="word">${word}</span>` : word,
      );
  rules.heading_open = (tokens, index) => {
    const status = MARKS[tokens[index + 1]?.content.slice(0, 2) ?? ""];
    return `<${tokens[index]?.tag ?? "h3"}${status ? ` class="${status}"` : ""}>`;
  };
  // A column's alignment would be a style attribute, which the content policy forbids.
  rules.th_open = () => "<th>";
  rules.td_open = () => "<td>";
  return { html: parser.render(markdown), links };
}
