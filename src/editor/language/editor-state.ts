import * as vscode from 'vscode';
import { isRecord } from '../../model/json.ts';
import { kindKey } from '../../model/objects.ts';
import type { EditorState } from '../../protocol/language.ts';
import { defaultOverwrite } from '../../rules/warnings/default-overwrite.ts';
import type { Context } from '../context.ts';

/** The documents that get hints. Linger's own read-only documents and the old side of a Git diff get none. */
export const SELECTOR = ['yaml', 'go'].flatMap((language) =>
  ['file', 'untitled', 'vscode-vfs'].map((scheme) => ({ language, scheme })),
);

/** The cluster that the view shows, once it is connected. Reading this contacts nothing. */
export function connectedCluster({ sources }: Context): EditorState['cluster'] {
  const source = sources.shown;
  const status = source === undefined ? undefined : sources.status(source);
  if (source === undefined || !status || sources.spec(source).kind === 'file') return undefined;
  return ['loading', 'live', 'reconnecting'].includes(status.state)
    ? { source, name: status.name }
    : undefined;
}

function redHat(): EditorState['redHat'] {
  if (!vscode.extensions.getExtension('redhat.vscode-yaml')) return undefined;
  const associated = vscode.workspace.textDocuments.filter((document) => {
    const schemas: unknown = vscode.workspace.getConfiguration('yaml', document).get('schemas');
    const globs = Object.values(isRecord(schemas) ? schemas : {})
      .flat()
      .filter((glob) => typeof glob === 'string');
    // In that extension a glob matches at any depth, and `!` excludes.
    const matches = (glob: string): boolean =>
      vscode.languages.match(
        { language: 'yaml', pattern: `**/${glob.replace(/^!?(\.?\/)?/, '')}` },
        document,
      ) > 0;
    return globs.findLast(matches)?.startsWith('!') === false;
  });
  return { associated: associated.map(({ uri }) => uri.toString()) };
}

export function editorState(context: Context, overwrites: EditorState['overwrites']): EditorState {
  return {
    cluster: connectedCluster(context),
    overwrites,
    finalizerCatalog: context.setting('finalizerCatalog'),
    schemaHints: context.setting('yaml.schemaHints'),
    redHat: redHat(),
  };
}

/** The fields that were reset to their default in the shown cluster or recording. */
export async function readOverwrites({ sources, engine }: Context): Promise<EditorState['overwrites']> {
  const source = sources.shown;
  if (source === undefined || !sources.status(source)?.synced) return [];
  const fields = (await engine.warnings({ source })).flatMap(({ rule, object, path }) =>
    rule === defaultOverwrite.id && object && path ? { kind: kindKey(object), path } : [],
  );
  return [...new Map(fields.map((field) => [JSON.stringify(field), field])).values()];
}
