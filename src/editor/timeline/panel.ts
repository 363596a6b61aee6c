// One timeline tab: it passes messages between its page and its view in the engine, and holds no rows itself.
import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { LingerError, messageOf, problemOf } from '../../model/errors.ts';
import type { Finding } from '../../model/findings.ts';
import type { Subject } from '../../model/history.ts';
import { kindKey, labelOf } from '../../model/objects.ts';
import type { SourceSpec } from '../../protocol/sources.ts';
import type { Head, Request, ToPage } from '../../protocol/timeline-page.ts';
import { escapeUiText } from '../../text/escape.ts';
import type { Context } from '../context.ts';
import { commandFor } from './actions.ts';
import { readMessage, type Restore } from './messages.ts';
import { pageHtml } from './page-html.ts';

const DISCONNECTED = 'Linger has disconnected from the cluster or recording of this timeline.';

export class TimelinePanel {
  readonly panel: vscode.WebviewPanel;
  subject: Subject;
  /** Undefined until a restored panel has connected, and after a disconnect. */
  source: string | undefined;
  private readonly context: Context;
  private readonly view = randomUUID();
  private spec: SourceSpec;
  private hold: vscode.Disposable | undefined;
  private mayConnect: boolean;
  private disposed = false;
  private head: Head | undefined;
  private detailFindings: Finding[] = [];

  constructor(context: Context, panel: vscode.WebviewPanel, { spec, subject }: Restore, source?: string) {
    this.context = context;
    this.panel = panel;
    this.subject = subject;
    this.spec = spec;
    this.mayConnect = source === undefined;
    if (source !== undefined) {
      this.use(source);
      // The engine reads the rows while the page loads. If this fails, the page's own request fails too and shows why.
      context.engine.timelineOpen({ view: this.view, source, subject }).catch(() => undefined);
    }

    const { webview } = panel;
    let shown = panel.visible;
    const listeners = [
      webview.onDidReceiveMessage((data) => void this.receive(data)),
      context.on('timeline', ({ view, ...update }) => {
        if (view !== this.view) return;
        this.head = update.head ?? this.head;
        this.post({ type: 'update', ...update });
      }),
      context.onDidRestart(() => void this.open()),
      context.sources.onDidReload((reloaded) => reloaded === this.source && void this.reopen(reloaded)),
      context.sources.onDidChange(() => this.checkSource()),
      panel.onDidChangeViewState(() => {
        if (panel.visible === shown) return;
        shown = panel.visible;
        // A page that was hidden only briefly is still there, and will not say that it is ready.
        if (!shown) this.tell('timelineHide');
        else if (this.source !== undefined) void this.open();
      }),
    ];
    panel.onDidDispose(() => {
      this.disposed = true;
      vscode.Disposable.from(...listeners).dispose();
      this.release();
    });
    const dist = vscode.Uri.joinPath(context.extension.extensionUri, 'dist');
    const url = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    webview.html = pageHtml(webview.cspSource, url('webview.js'), url('webview.css'));
  }

  private use(source: string): void {
    this.hold?.dispose();
    this.source = source;
    this.hold = this.context.sources.retain(source);
  }

  private release(): void {
    this.tell('timelineClose');
    this.hold?.dispose();
    this.source = this.hold = undefined;
  }

  /** These fail only when the engine has died, and the view with it. */
  private tell(method: 'timelineHide' | 'timelineClose'): void {
    if (this.source !== undefined) this.context.engine[method]({ view: this.view }).catch(() => undefined);
  }

  /** The status comes from here, since the engine cannot report its own death or a source that was closed. */
  private checkSource(): void {
    if (this.source === undefined) return;
    const status = this.context.sources.status(this.source);
    if (!status) this.release();
    const { head } = this;
    if (!head) return;
    const source: Head['source'] = status ?? {
      ...head.source,
      state: 'failed',
      readOnly: true,
      staleSince: Date.now() + (head.source.serverAheadMs ?? 0),
    };
    if (JSON.stringify(source) === JSON.stringify(head.source)) return;
    this.head = { ...head, source };
    this.post({ type: 'update', head: this.head, error: status ? undefined : DISCONNECTED });
  }

  private async receive(data: unknown): Promise<void> {
    const message = readMessage(data);
    if (message?.type === 'ready') {
      this.mayConnect ||= message.retry;
      await this.open();
    } else if (message) {
      try {
        this.post({ type: 'reply', id: message.id, result: await this.answer(message.request) });
      } catch (error) {
        this.post({ type: 'reply', id: message.id, error: messageOf(error) });
      }
    }
  }

  private async open(): Promise<void> {
    const { engine, sources } = this.context;
    try {
      const failed = this.source === undefined || sources.status(this.source)?.state === 'failed';
      const connect = this.mayConnect && failed;
      this.mayConnect = false;
      if (connect) this.use(await sources.open(this.spec));
      if (this.disposed) return this.release();
      if (this.source === undefined) throw new LingerError('not-found', DISCONNECTED);
      this.spec = sources.spec(this.source);
      const head = (this.head = await engine.timelineOpen({
        view: this.view,
        source: this.source,
        subject: this.subject,
      }));
      this.post({
        type: 'opened',
        head,
        restore: { spec: this.spec, subject: this.subject } satisfies Restore,
      });
      if (!this.visible) this.tell('timelineHide');
    } catch (error) {
      this.post({ type: 'update', error: messageOf(error) });
    }
  }

  /** A file that was replaced may have the name with another UID, as after another run of the same test. */
  private async reopen(source: string): Promise<void> {
    this.post({ type: 'update', reset: true });
    await this.open();
    const { subject } = this;
    if (subject.scope === 'namespace' || this.head?.life) return;
    const { namespace, name } = subject.object;
    try {
      const object = await this.context.engine.find({
        source,
        type: kindKey(subject.object),
        namespace,
        name,
      });
      this.tell('timelineClose');
      this.subject = { ...subject, object };
      await this.open();
    } catch (error) {
      const failure =
        problemOf(error) === 'not-found' ? `It no longer has ${labelOf(subject.object)}.` : messageOf(error);
      const unreadable = this.context.sources.status(source)?.error?.message;
      this.post({ type: 'update', error: `The file was replaced. ${unreadable ?? failure}` });
    }
  }

  private async answer(request: Request | undefined): Promise<unknown> {
    const { context, view, source, head } = this;
    if (!request)
      throw new LingerError(
        'bad-input',
        'The timeline made a request that Linger cannot read. Close it and open it again.',
      );
    if (source === undefined || !head) throw new LingerError('not-found', DISCONNECTED);
    switch (request.type) {
      case 'list':
        return context.engine.timelineList({ view, query: request.query, reveal: request.reveal });
      case 'chart':
        return context.engine.timelineChart({ view, query: request.query });
      case 'detail': {
        const detail = await context.engine.timelineDetail({ view, key: request.key });
        this.detailFindings = detail.findings;
        return detail;
      }
      case 'compare': {
        const { title, left, right } = await context.engine.timelineCompare({
          view,
          row: request.row,
          base: request.base,
        });
        const sides = [left, right].map(({ name, text }) => context.document(name, text));
        await vscode.commands.executeCommand('vscode.diff', ...sides, escapeUiText(title));
        return undefined;
      }
      default:
        await vscode.commands.executeCommand(...commandFor(request, source, head, this.detailFindings));
        return undefined;
    }
  }

  private get visible(): boolean {
    return !this.disposed && this.panel.visible;
  }

  private post(message: ToPage): void {
    if (!this.disposed) void this.panel.webview.postMessage(message);
  }
}
