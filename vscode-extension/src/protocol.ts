// What huoban-lsp adds to the Language Server Protocol.

import type {
  LanguageClient,
  Location,
  Position,
  TextDocumentIdentifier,
} from "vscode-languageclient/node";

export type { Location, Position };

/** The object at a position, or else the file's first that fits. */
export interface Place {
  textDocument: TextDocumentIdentifier;
  position?: Position;
}

export interface Status {
  state: "scanning" | "ready";
  objects: number;
}

export interface Graph {
  title: string;
  svg: string;
  /** Indexed by the `data-target` attributes in the picture. */
  targets: Location[];
}

export interface Preflight {
  title: string;
  markdown: string;
}

export interface Skeleton {
  kind: string;
  detail: string;
  snippet: string;
}

export interface Flow {
  name: string;
  uri: string;
  position: Position;
}

export const STATUS = "huoban/status";

interface Requests {
  "huoban/graph": [Place, Graph | null];
  "huoban/preflight": [Place, Preflight | null];
  "huoban/skeletons": [object, Skeleton[]];
  "huoban/flows": [object, Flow[]];
}

export function request<Method extends keyof Requests>(
  client: LanguageClient,
  method: Method,
  params: Requests[Method][0],
): Promise<Requests[Method][1]> {
  return client.sendRequest(method, params);
}
