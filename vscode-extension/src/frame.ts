// The page around a view's content. It may load our own script and style sheet, and nothing else.

import { randomBytes } from "node:crypto";
import * as vscode from "vscode";

export function dress(
  panel: vscode.WebviewPanel,
  root: vscode.Uri,
  name: string,
  controls: string,
): void {
  const { webview } = panel;
  const nonce = randomBytes(16).toString("hex");
  const file = (path: string) => vscode.Uri.joinPath(root, path);
  const url = (path: string) => webview.asWebviewUri(file(path)).toString();
  const policy = `default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
  panel.iconPath = file("media/icon.png");
  webview.options = {
    enableScripts: true,
    enableForms: false,
    localResourceRoots: [file("media"), file("out")],
  };
  webview.html = `<!DOCTYPE html>
    <html lang="${vscode.env.language}">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}; base-uri 'none'">
      <link rel="stylesheet" nonce="${nonce}" href="${url("media/view.css")}">
    </head>
    <body class="${name}">
      <p id="notice" role="status" hidden></p>
      <main id="content"></main>
      ${controls}
      <script nonce="${nonce}" src="${url(`out/${name}.js`)}"></script>
    </body>
    </html>`;
}
