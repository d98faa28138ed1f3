// What huoban-lsp adds to the Language Server Protocol.

import type {
  Command,
  LanguageClient,
  Location,
  Position,
  TextDocumentIdentifier,
} from "vscode-languageclient/node";

export type { Location, Position };

/** Lets the server find an object again. The rest of it is the server's own business. */
export interface Bookmark {
  uri: string;
  name: string;
}

/** The object of a bookmark, or the one at a position, or else the file's first that fits. */
export interface Place {
  textDocument: TextDocumentIdentifier;
  position?: Position;
  bookmark?: Bookmark;
}

export interface Status {
  /** When `incomplete`, some files could not be read or checked, and each has a diagnostic. */
  state: "scanning" | "ready" | "incomplete";
  objects: number;
}

export interface Graph {
  title: string;
  svg: string;
  /** Indexed by the `data-target` attributes in the picture. */
  targets: Location[];
  /** Why the picture is empty or may lack parts. */
  notice?: { message: string; location: Location };
  bookmark: Bookmark;
}

export interface Preflight {
  title: string;
  markdown: string;
  /** That of the check under each third-level heading: `False` or `Unknown`. */
  statuses: string[];
  /** Indexed by the `action:` links in the page. */
  actions: Command[];
  bookmark: Bookmark;
}

export interface Review {
  markdown: string;
  /** Indexed by the `action:` links in the page. */
  actions: Command[];
  /** Of all that is shown. Null if there is nothing to accept. */
  version: string | null;
  /** The files that the review covers. */
  files: string[];
  /** The side effects that Accept would declare, and all that there are. */
  effects: string[];
  allEffects: string[];
  bookmark: Bookmark;
}

/** `near` is a file or a folder of the project that gets a new object. */
export interface Near {
  near?: string | undefined;
}

/** `variant` tells apart those of one kind: a Run's Flow, or an Adapter's source. */
export interface Skeleton {
  kind: string;
  variant: string;
  detail: string;
}

export interface NewFile {
  uri: string;
  text: string;
}

export interface Flow {
  name: string;
  uri: string;
  position: Position;
}

/** `near` is a file or a folder of the project to import into. */
export interface ImportTarget {
  near: string;
  capability?: string;
}

export interface ImportPlan {
  files: NewFile[];
  summary: string;
  notes: string[];
  hasFlow: boolean;
}

export interface LiveProgress {
  done: number;
  total: number;
  finished: boolean;
  failed?: boolean;
}

export const LIVE_PROGRESS = "huoban/liveProgress";
export const CANCEL_LIVE = "huoban/cancelLive";
export const STATUS = "huoban/status";
export const REFRESH = "huoban/refresh";

export interface Notifications {
  /** A lens was given another Preflight than a view shows. */
  "huoban/viewsStale": object;
  /** A place to show: a command's edit, or what stopped it. A new file has no `range`. */
  "huoban/edited": { uri: string; range: Location["range"] | null };
  /** The edit that locks a Run was applied. */
  "huoban/locked": object;
  /** The edit that records a review was applied to these files. */
  "huoban/accepted": { uris: string[] };
}

interface Requests {
  "huoban/graph": [Place & { width: number }, Graph | null];
  "huoban/preflight": [Place, Preflight | null];
  /** `seen` is the version that the page had when it was opened. */
  "huoban/review": [Place & { seen?: string | undefined }, Review | null];
  /** Git's user, or an empty text. */
  "huoban/reviewer": [Place, string];
  /** Refused unless `hosts` are still the ones that the Run names. */
  "huoban/askLive": [Place & { name: string; hosts: string[] }, null];
  "huoban/skeletons": [Near, Skeleton[]];
  /** Empty for a name that a new object can have. */
  "huoban/nameProblem": [Near & Skeleton & { name: string }, string];
  /** With no folder open, there is no `uri`. */
  "huoban/newObject": [Near & Skeleton & { name: string }, { uri: string | null; snippet: string }];
  "huoban/capabilities": [Near, { name: string; providers: string }[]];
  "huoban/firstFlow": [Near & { capabilities: string[] }, NewFile];
  "huoban/flows": [object, Flow[]];
  "huoban/importable": [ImportTarget, string[]];
  "huoban/import": [ImportTarget & { sources: string[] }, ImportPlan];
}

export function request<Method extends keyof Requests>(
  client: LanguageClient,
  method: Method,
  params: Requests[Method][0],
): Promise<Requests[Method][1]> {
  return client.sendRequest(method, params);
}
