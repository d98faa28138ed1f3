// Keeps a server running: starts it on demand, restarts it after a crash, and says when it cannot.

import * as vscode from "vscode";
import type { LanguageClient, Middleware } from "vscode-languageclient/node";
import type { Connection } from "./connection";
import { editGuards } from "./edits";
import { showingErrors } from "./errors";
import { reportCrashes, reportFailedStart } from "./failure";
import { chooseProgram, type Program } from "./program";
import { STATUS, type Status } from "./protocol";

export type State = Status | { state: "idle" | "starting" | "failed" };

const MAX_CRASHES = 5;
const CRASH_WINDOW = 3 * 60 * 1000;

export class Server {
  private current: State = { state: "idle" };
  private connection: Connection | undefined;
  private program: Program | undefined;
  /** Counts stops, so that a launch can tell that it has been overtaken. */
  private epoch = 0;
  private crashes: number[] = [];
  private closed: Promise<unknown> = Promise.resolve();
  private readonly intercepted = new Map<string, (...args: never[]) => unknown>();

  private readonly stateChanged = new vscode.EventEmitter<State>();
  readonly onDidChangeState = this.stateChanged.event;

  private readonly projectChanged = new vscode.EventEmitter<void>();
  /** Fires whenever the answer to an earlier request may have gone stale. */
  readonly onDidChangeProject = this.projectChanged.event;

  constructor(
    private readonly extensionPath: string,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get state(): State {
    return this.current;
  }

  /** The client, once the server has read all that it can of the project. */
  get client(): LanguageClient | undefined {
    const client = this.connection?.client;
    return ["ready", "incomplete"].includes(this.current.state) && client?.isRunning()
      ? client
      : undefined;
  }

  /** Handles one of the server's commands here instead of sending it back. */
  intercept(command: string, handler: (...args: never[]) => unknown): void {
    this.intercepted.set(command, handler);
  }

  start(): void {
    if (this.current.state === "idle") void this.launch();
  }

  /** For explicit commands: starts the server if need be. Gives nothing if it cannot start. */
  async ready(): Promise<LanguageClient | undefined> {
    if (["idle", "failed"].includes(this.current.state)) void this.restart();
    while (["starting", "scanning"].includes(this.current.state)) await this.nextState();
    return this.client;
  }

  async restart(): Promise<void> {
    this.crashes = [];
    await this.launch();
  }

  /** Restarts if the settings or the workspace's trust now lead to another program. */
  reconsiderProgram(): void {
    if (this.program && this.program.path !== this.choose().path) void this.restart();
  }

  async stop(): Promise<void> {
    const connection = this.connection;
    this.connection = undefined;
    this.epoch++;
    this.closed = Promise.all([this.closed, connection?.close()]);
    await this.closed;
  }

  private choose(): Program {
    const { workspace } = vscode;
    const setting = workspace.getConfiguration("huoban").get<unknown>("server.path");
    return chooseProgram({
      setting: typeof setting === "string" ? setting : "",
      extensionPath: this.extensionPath,
      trustedFolder: workspace.isTrusted ? workspace.workspaceFolders?.[0]?.uri.fsPath : undefined,
      searchPath: process.env.PATH ?? "",
    });
  }

  private async launch(): Promise<void> {
    const stopped = this.stop();
    const epoch = this.epoch;
    const isCurrent = () => this.epoch === epoch;
    const program = (this.program = this.choose());
    this.enter({ state: "starting" });
    if (program.path === undefined) {
      this.log.error(`No server program found (${program.origin})`);
      this.fail(() => reportFailedStart(program));
      return;
    }

    // The language client is loaded late, so that other projects do not pay for it.
    const [{ Connection }] = await Promise.all([import("./connection"), stopped]);
    if (!isCurrent()) return;

    let opened = false;
    const connection = (this.connection = new Connection({
      program: program.path,
      // Not the workspace: Windows looks for libraries in the current folder, and locks it.
      cwd: this.extensionPath,
      log: this.log,
      middleware: this.middleware(),
      onLost: () => {
        if (opened && isCurrent()) this.recover();
      },
    }));
    connection.client.onNotification(STATUS, (status: Status) => {
      if (isCurrent()) this.enter(status);
    });

    this.log.info(`Starting the server from the ${program.origin}: ${program.path}`);
    try {
      await connection.open();
      opened = true;
    } catch {
      if (isCurrent()) this.fail(() => reportFailedStart(program));
    }
  }

  private recover(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASH_WINDOW), now];
    if (this.crashes.length < MAX_CRASHES) void this.launch();
    else this.fail(reportCrashes);
  }

  private fail(report: () => Promise<void>): void {
    void this.stop();
    this.enter({ state: "failed" });
    void report();
  }

  private enter(state: State): void {
    if (state.state === "ready" && this.current.state !== "ready") this.log.info("Ready");
    this.current = state;
    this.stateChanged.fire(state);
    this.projectChanged.fire();
  }

  private nextState(): Promise<void> {
    return new Promise((resolve) => {
      const listener = this.onDidChangeState(() => {
        listener.dispose();
        resolve();
      });
    });
  }

  private middleware(): Middleware {
    return {
      executeCommand: (command, args, next): unknown => {
        const handler = this.intercepted.get(command);
        return showingErrors(() => (handler ? handler(...(args as never[])) : next(command, args)));
      },
      ...editGuards,
      // Edits and file events are notifications. A request sent after this one sees their effect.
      sendNotification: async (type, next, params) => {
        await next(type, params);
        this.projectChanged.fire();
      },
      handleDiagnostics: (uri, diagnostics, next) => {
        next(uri, diagnostics);
        this.projectChanged.fire();
      },
    };
  }
}
