// Red Hat's YAML extension assigns schemas by file name, and `flow.yaml` belongs to another
// product. A contributed schema takes precedence, so we give it an empty one for Huoban files.

import * as vscode from "vscode";
import { l10n } from "vscode";
import { isHuoban } from "./documents";
import type { Server } from "./server";

interface YamlApi {
  registerContributor(
    scheme: string,
    schemaFor: (resource: string) => string | undefined,
    contentOf: (schema: string) => string,
  ): boolean;
}

const SCHEME = "huoban";

/** Registers once our server starts: other projects never see us wake that extension. */
export function claimHuobanFiles(server: Server, log: vscode.LogOutputChannel): vscode.Disposable {
  let claimed = false;

  async function claim(): Promise<void> {
    if (claimed || server.state.state === "idle") return;
    const extension = vscode.extensions.getExtension<YamlApi>("redhat.vscode-yaml");
    if (!extension) return;
    claimed = true;
    try {
      // No `label` argument: it is a pattern that misses quoted values and envelopes.
      (await extension.activate()).registerContributor(SCHEME, schemaFor, emptySchema);
      log.info("Registered with Red Hat's YAML extension");
    } catch (error) {
      log.warn("Could not register with Red Hat's YAML extension", error);
    }
  }

  return vscode.Disposable.from(
    server.onDidChangeState(claim),
    vscode.extensions.onDidChange(claim),
  );
}

function schemaFor(resource: string): string | undefined {
  const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === resource);
  return document && isHuoban(document) ? `${SCHEME}://schema/huoban.json` : undefined;
}

function emptySchema(): string {
  // A title or description would appear in that extension's hovers, beside ours.
  return JSON.stringify({ $comment: l10n.t("The Huoban extension checks this file.") });
}
