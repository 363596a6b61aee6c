import * as vscode from 'vscode';
import { systemClock, Timer } from '../../async/clock.ts';
import { messageOf } from '../../model/errors.ts';
import { isSecret } from '../../model/secrets.ts';
import type { ManifestInfo } from '../../protocol/language.ts';
import type { LiveState } from '../../protocol/preview.ts';
import { escapeUiText } from '../../text/escape.ts';
import { shorten } from '../../text/format.ts';
import type { Context } from '../context.ts';
import type { LanguageServer } from './client.ts';
import { connectedCluster, SELECTOR } from './editor-state.ts';
import type { PreviewArgument } from './preview-apply.ts';

/** Only this many objects in one file get a CodeLens. */
const MAX_OBJECTS = 200;
const REFRESH_MS = 2000;

/** While a cluster is connected: each object's live state, Open Timeline and Preview Apply. */
export function registerLenses(context: Context, server: () => Promise<LanguageServer>): void {
  const changes = new vscode.EventEmitter<void>();
  const timer = new Timer(systemClock, () => changes.fire());
  const refresh = (): void => timer.start(REFRESH_MS);

  async function provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const cluster = connectedCluster(context);
    if (!cluster) return [];
    const { source } = cluster;
    const uri = document.uri.toString();
    const manifests = await (await server()).ask('linger/manifests', { uri });
    const lensesOf = async ({ range, canApply, ...target }: ManifestInfo): Promise<vscode.CodeLens[]> => {
      const { object, summary } = await context.engine
        .liveState({ source, ...target })
        .catch((error: unknown): LiveState => ({ summary: messageOf(error) }));
      const { line } = range.start;
      const commands: vscode.Command[] = [
        { title: escapeUiText(shorten(`${cluster.name}: ${summary}`, 120)), command: '' },
      ];
      if (object)
        commands.push({
          title: 'Open Timeline',
          command: 'linger.openTimeline',
          arguments: [{ source, object }],
        });
      if (canApply && !isSecret(target) && !context.sources.status(source)?.readOnly)
        commands.push({
          title: 'Preview Apply',
          tooltip: 'A server dry run. Nothing is written.',
          command: 'linger.previewApply',
          arguments: [{ source, uri, line } satisfies PreviewArgument],
        });
      return commands.map((command) => new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command));
    };
    return (await Promise.all(manifests.slice(0, MAX_OBJECTS).map(lensesOf))).flat();
  }

  context.extension.subscriptions.push(
    vscode.languages.registerCodeLensProvider(
      SELECTOR.filter(({ language }) => language === 'yaml'),
      { provideCodeLenses, onDidChangeCodeLenses: changes.event },
    ),
    context.sources.onDidChange(refresh),
    context.on('changed', refresh),
    changes,
    { dispose: () => timer.cancel() },
  );
}
