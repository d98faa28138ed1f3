// Markdown to HTML that can do nothing but point at documents: no raw HTML, images or web links.

import MarkdownIt from "markdown-it";

/** How the server begins a cell that holds a status. */
const MARKS: Partial<Record<string, string>> = { "✓ ": "true", "✗ ": "false", "? ": "unknown" };

/** Each link becomes a `data-target` attribute that indexes `links`. */
export function render(markdown: string): { html: string; links: string[] } {
  const links: string[] = [];
  const parser = new MarkdownIt({ html: false }).disable("image");
  parser.validateLink = (link) => /^(file|untitled):/.test(link);
  parser.normalizeLink = (link) => link;
  parser.renderer.rules.link_open = (tokens, index) => {
    const target = links.push(String(tokens[index]?.attrGet("href"))) - 1;
    return `<a role="link" tabindex="0" data-target="${target}">`;
  };
  // A column's alignment would be a style attribute, which the content policy forbids.
  parser.renderer.rules.th_open = () => "<th>";
  parser.renderer.rules.td_open = (tokens, index) => {
    const status = MARKS[tokens[index + 1]?.content.slice(0, 2) ?? ""];
    return status ? `<td class="${status}">` : "<td>";
  };
  return { html: parser.render(markdown), links };
}
