// One server process and the language client that talks to it. Neither is ever reused.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  type Middleware,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { SELECTOR } from "./documents";
import { Typing } from "./typing";

// Generous, since a virus scanner may read the whole bundle at its first start.
const START_SECONDS = 60;

/** The library shows up to three pop-ups for one failed start. We show our own one. */
class QuietClient extends LanguageClient {
  /** Once we have ended the connection, what it cuts short is no error. */
  isClosing = false;

  override error(message: string, data?: unknown): void {
    if (this.isClosing) this.outputChannel.debug(message);
    else super.error(message, data, false);
  }
}

export interface Options {
  program: string;
  cwd: string;
  log: vscode.LogOutputChannel;
  middleware: Middleware;
  /** Called when the connection ends without `close`. */
  onLost: () => void;
}

export class Connection {
  readonly client: QuietClient;
  private readonly typing = new Typing();
  private child: ChildProcess | undefined;

  constructor(private readonly options: Options) {
    this.client = new QuietClient("huoban", "Huoban", () => this.spawn(), {
      documentSelector: SELECTOR,
      diagnosticCollectionName: "huoban",
      outputChannel: options.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: {
        watchFolders: true,
        status: true,
        guardEnter: true,
        untrusted: !vscode.workspace.isTrusted,
      },
      initializationFailedHandler: () => false,
      middleware: { ...options.middleware, ...this.typing.middleware },
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          // Let the client release its commands first: its successor registers the same ones.
          if (!this.client.isClosing) setImmediate(options.onLost);
          return { action: CloseAction.DoNotRestart, message: "Connection closed", handled: true };
        },
      },
    });
  }

  async open(): Promise<void> {
    // Ending a program that never answers closes the connection, which fails the start.
    const timer = setTimeout(() => {
      this.options.log.error(`No answer in ${START_SECONDS} s`);
      this.kill();
    }, START_SECONDS * 1000);
    try {
      await this.client.start();
      if (!this.client.isClosing) this.typing.start(this.client);
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    this.client.isClosing = true;
    this.typing.stop();
    if (!this.client.isRunning()) {
      this.kill();
      return;
    }
    await this.client.stop().catch(() => this.kill());
  }

  private kill(): void {
    this.child?.kill("SIGKILL");
    // A wrapper script's children may hold the pipe open.
    this.child?.stdout?.destroy();
  }

  private async spawn(): Promise<ChildProcess> {
    const { program, cwd, log } = this.options;
    if (this.client.isClosing) throw new Error("Closed before it started");
    const child = (this.child = spawn(program, ["--stdio"], { cwd, windowsHide: true }));
    child.on("exit", (code, signal) => log.info(`The server ended with ${signal ?? code ?? "?"}`));
    await once(child, "spawn");
    log.info(`The server is process ${child.pid ?? "?"}`);
    return child;
  }
}
