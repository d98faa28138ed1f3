// Markdown to HTML that can do nothing but point at documents and at the answer's own actions:
// no raw HTML, images or web links.

import MarkdownIt from "markdown-it";

const ACTION = /^action:(\d+)$/;
const SHORT = 20;

/**
 * A link to `action:N` becomes a button. Any other gets a `data-target` that indexes `links`.
 * `statuses` are those of the third-level headings, in order.
 */
export function render(
  markdown: string,
  statuses: string[] = [],
): { html: string; links: string[] } {
  let checks = 0;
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
    const tag = tokens[index]?.tag ?? "h3";
    if (tag !== "h3") return `<${tag}>`;
    return `<h3 class="${statuses[checks++] === "False" ? "false" : "unknown"}">`;
  };
  // A column's alignment would be a style attribute, which the content policy forbids.
  rules.th_open = () => "<th>";
  rules.td_open = () => "<td>";
  return { html: parser.render(markdown), links };
}
