import { listAt } from '../../model/json.ts';
import { readDocument, splitDocuments } from './documents.ts';
import { toJson } from './tree.ts';

const KIND = 'MutatingWebhookConfiguration';

/** The resources that a file's mutating webhooks name, as `plural.group`. The plural may be `*`. */
export function mutatedResources(text: string): string[] {
  if (!text.includes(KIND)) return [];
  return splitDocuments(text)
    .filter(
      ({ start, end }) =>
        text.slice(start, end).includes(KIND) && text.slice(start, end).includes('apiGroups'),
    )
    .flatMap((span) => readDocument(text, span).manifests)
    .filter(({ kind }) => kind === KIND)
    .flatMap(({ root }) => listAt(toJson(root), 'webhooks'))
    .flatMap((webhook) => listAt(webhook, 'rules'))
    .filter((rule) => listAt(rule, 'operations').some((each) => each === 'CREATE' || each === '*'))
    .flatMap((rule) =>
      listAt(rule, 'apiGroups').flatMap((group) =>
        listAt(rule, 'resources').map((plural) => `${String(plural)}.${String(group)}`),
      ),
    );
}
