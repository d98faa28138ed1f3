// What huoban-lsp adds to the Language Server Protocol.

import {
  type Location,
  NotificationType,
  type Position,
  RequestType,
  type TextDocumentIdentifier,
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

export const STATUS = new NotificationType<Status>("huoban/status");
export const GRAPH = new RequestType<Place, Graph | null, void>("huoban/graph");
export const PREFLIGHT = new RequestType<Place, Preflight | null, void>("huoban/preflight");
export const SKELETONS = new RequestType<object, Skeleton[], void>("huoban/skeletons");
export const FLOWS = new RequestType<object, Flow[], void>("huoban/flows");
