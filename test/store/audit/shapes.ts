// An audit log as each tool exports it. Every shape takes the log's lines, oldest first.
import { gzipSync } from 'node:zlib';
import { parseJson } from '../../../src/model/json.ts';
import type { Json } from '../../lab/http.ts';

const STREAM = 'kube-apiserver-audit-0f1e';
const pretty = (value: unknown, indent = 4): string => `${JSON.stringify(value, null, indent)}\n`;
const eachLine = (values: unknown[]): string => values.map((value) => `${JSON.stringify(value)}\n`).join('');
const parsed = (lines: string[]): Json[] => lines.map(parseJson);
const timeOf = (line: string): Date => new Date(JSON.parse(line).stageTimestamp);
const batches = <Item>(items: Item[], size = 3): Item[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
const unsorted = (lines: string[]): string[] =>
  [0, 2, 1].flatMap((rest) => lines.filter((_, index) => index % 3 === rest));

const logEvent = (message: string) => ({ timestamp: timeOf(message).getTime(), message });
const delivery = (lines: string[]): string =>
  JSON.stringify({
    messageType: 'DATA_MESSAGE',
    logGroup: '/aws/eks/lab/cluster',
    logStream: STREAM,
    subscriptionFilters: ['all'],
    logEvents: lines.map((line, id) => ({ id: String(id), ...logEvent(line) })),
  });
const diagnostic = (line: string) => ({
  category: 'kube-audit',
  operationName: 'Microsoft.ContainerService/managedClusters/diagnosticLogs/Read',
  properties: { log: `${line}\n`, stream: 'stdout', pod: 'kube-apiserver-0' },
  time: timeOf(line),
});

export function queryResults(lines: string[], more: object = {}): string {
  const results = lines.toReversed().map((line) => [
    { field: '@timestamp', value: timeOf(line).toISOString().replace('T', ' ').slice(0, -1) },
    { field: '@message', value: line },
    { field: '@ptr', value: 'CmAKJQ' },
  ]);
  return pretty({ results, statistics: { recordsMatched: lines.length }, status: 'Complete', ...more });
}

export function tableRow(event: Json, cell = (value: unknown): unknown => value ?? null): Json {
  const time = (text: string): string => text.replace(/\.?0*Z$/, (end) => (text.includes('.') ? 'Z' : end));
  return {
    Type: 'AKSAuditAdmin',
    AuditId: event.auditID,
    Level: event.level,
    Stage: event.stage,
    Verb: event.verb,
    RequestUri: event.requestURI,
    UserAgent: event.userAgent,
    RequestReceivedTime: time(event.requestReceivedTimestamp),
    StageReceivedTime: time(event.stageTimestamp),
    User: cell(event.user),
    ObjectRef: cell(event.objectRef),
    ResponseStatus: cell(event.responseStatus),
    RequestObject: cell(event.requestObject),
    ResponseObject: cell(event.responseObject),
    Annotations: cell(event.annotations),
  };
}

export const cliCell = (value: unknown): string =>
  value === undefined ? 'None' : typeof value === 'string' ? value : JSON.stringify(value);

export const SHAPES: Record<string, (lines: string[]) => string | Buffer> = {
  'lines, newest first': (lines) => lines.toReversed().join('\n'),
  'an array on one line': (lines) => `[${lines.join()}]`,
  'an array with an event on each line': (lines) => `[\n${lines.join(',\n')}\n]\n`,
  'an indented array, newest first': (lines) => pretty(parsed(lines).reverse()),
  'indented events': (lines) =>
    parsed(lines)
      .map((event) => pretty(event, 2))
      .join(''),
  'an indented EventList': (lines) =>
    pretty({
      items: parsed(lines).map((event) => ({ ...event, kind: undefined, apiVersion: undefined })),
      kind: 'EventList',
      apiVersion: 'audit.k8s.io/v1',
    }),
  'aws logs filter-log-events': (lines) =>
    pretty({
      events: lines.map((line) => ({ logStreamName: STREAM, ...logEvent(line), eventId: '1' })),
      searchedLogStreams: [],
    }),
  'the same, saved by Windows PowerShell': (lines) =>
    Buffer.from(`\ufeff${pretty({ events: lines.map(logEvent) }).replaceAll('\n', '\r\n')}`, 'utf16le'),
  'the same, with --query events[].message': (lines) => pretty(lines),
  'the same, as text': (lines) =>
    batches(lines)
      .map((page) => `${page.join('\t')}\n`)
      .join(''),
  'pages of aws logs get-log-events, newest first': (lines) =>
    batches(lines)
      .map((page) =>
        pretty({ events: page.map(logEvent), nextForwardToken: 'f/1', nextBackwardToken: 'b/1' }),
      )
      .reverse()
      .join(''),
  'aws logs get-query-results': (lines) => queryResults(lines),
  'a Logs Insights download': (lines) =>
    pretty(lines.toReversed().map((line) => ({ '@timestamp': timeOf(line), '@message': parseJson(line) }))),
  'aws logs tail': (lines) =>
    lines
      .map((line) => `${timeOf(line).toISOString().replace('Z', '000+00:00')} ${STREAM} ${line}\n`)
      .join(''),
  'a CloudWatch export to S3': (lines) =>
    gzipSync(
      unsorted(lines)
        .map((line) => `${timeOf(line).toISOString()} ${line}\n`)
        .join(''),
    ),
  'Firehose deliveries': (lines) => Buffer.concat(batches(lines).map((batch) => gzipSync(delivery(batch)))),
  'Firehose deliveries, one on each line': (lines) => batches(lines).map(delivery).join('\n'),
  'an Azure storage account': (lines) => eachLine(unsorted(lines).map(diagnostic)),
  'Azure Event Hubs': (lines) =>
    eachLine(batches(lines).map((batch) => ({ records: batch.map(diagnostic) }))),
  AzureDiagnostics: (lines) =>
    pretty(unsorted(lines).map((log_s) => ({ Category: 'kube-audit', TableName: 'PrimaryResult', log_s }))),
  'AKSAuditAdmin, from the Azure CLI': (lines) =>
    pretty(parsed(unsorted(lines)).map((event) => tableRow(event, cliCell))),
  'AKSAuditAdmin, exported to storage': (lines) => eachLine(parsed(lines).map((event) => tableRow(event))),
};
