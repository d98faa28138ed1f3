// Behaves as Red Hat's YAML extension 1.25 does, judging by its source: a contributor's schema
// comes first, and otherwise a file called flow.yaml gets another product's errors and completions.

import * as vscode from "vscode";

type Callback = (uri: string) => string | undefined;

const contributors = new Map<string, { schemaFor: Callback; contentOf: Callback }>();
// The real server's delay. It asks again at each change, but not when a contributor registers.
const VALIDATION_DELAY = 200;

function hasForeignSchema({ uri }: vscode.TextDocument): boolean {
  const schemas = [...contributors.values()].flatMap((c) => c.schemaFor(uri.toString()) ?? []);
  if (schemas.length === 0) return uri.path.endsWith("/flow.yaml");
  return schemas.some((schema) => {
    const content = contributors.get(vscode.Uri.parse(schema).scheme)?.contentOf(schema);
    return Object.keys(JSON.parse(content ?? "") as object).some((key) => key !== "$comment");
  });
}

export function activate() {
  const problems = vscode.languages.createDiagnosticCollection("stand-in");
  const status = vscode.window.createStatusBarItem("checked");

  function validate(document: vscode.TextDocument): void {
    if (document.languageId !== "yaml") return;
    setTimeout(() => {
      const foreign = hasForeignSchema(document);
      const error = new vscode.Diagnostic(new vscode.Range(0, 0, 0, 4), "Another product's error");
      problems.set(document.uri, foreign ? [error] : []);
      status.text = `${vscode.workspace.asRelativePath(document.uri)}: ${foreign ? "foreign" : "none"}`;
      status.show();
    }, VALIDATION_DELAY);
  }

  vscode.workspace.textDocuments.forEach(validate);
  vscode.workspace.onDidOpenTextDocument(validate);
  vscode.workspace.onDidChangeTextDocument(({ document }) => validate(document));
  vscode.languages.registerCompletionItemProvider("yaml", {
    provideCompletionItems: (document) =>
      hasForeignSchema(document) ? [new vscode.CompletionItem("bestOfAnotherProduct")] : [],
  });

  return {
    registerContributor(scheme: string, schemaFor: Callback, contentOf: Callback): boolean {
      if (contributors.has(scheme)) return false;
      contributors.set(scheme, { schemaFor, contentOf });
      return true;
    },
  };
}
