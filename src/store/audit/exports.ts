// Finds the audit events in what a cloud provider's tools export. docs/audit-logs.md lists the shapes.
import { at, isList, isRecord, numberAt, textAt, type JsonRecord } from '../../model/json.ts';
import { count } from '../../text/format.ts';
import { CUT_SHORT, parseLine, type FileRecord } from '../json-records.ts';

/** Where an export keeps its list: an EventList, CloudWatch Logs (three ways), and Azure Event Hubs. */
export const LIST_KEYS = ['items', 'events', 'logEvents', 'results', 'records'];

/** What CloudWatch's export to S3 puts before a message. `aws logs tail` adds the stream's name. */
const TIMESTAMP_PREFIX = /^\d{4}-\d\d-\d\dT[\d:.+Z-]+ (?:[^\s{]+ )?/;

/** The columns of the Log Analytics tables AKSAudit and AKSAuditAdmin, with the fields that they come from. */
const TEXT_COLUMNS = {
  AuditId: 'auditID',
  Level: 'level',
  Stage: 'stage',
  Verb: 'verb',
  RequestUri: 'requestURI',
  UserAgent: 'userAgent',
  RequestReceivedTime: 'requestReceivedTimestamp',
  StageReceivedTime: 'stageTimestamp',
};
const JSON_COLUMNS = {
  User: 'user',
  ObjectRef: 'objectRef',
  ResponseStatus: 'responseStatus',
  RequestObject: 'requestObject',
  ResponseObject: 'responseObject',
  Annotations: 'annotations',
};
/** Without these columns, a dry run or a refusal would look like a stored write. */
const NEEDED_COLUMNS = ['RequestUri', 'ObjectRef', 'ResponseStatus'];

const GKE =
  'it is a Google Cloud Logging export, which Linger does not read. GKE rewrites each audit event and drops its request URL, which names the field manager. Its published policy also logs custom resources without their bodies, so their finalizers and status are missing. To see who wrote or deleted an object, filter on protoPayload.resourceName in Logs Explorer. To see what changes, run "linger record" while it happens';
const CSV =
  'it is a CSV export. Export the same query as JSON: with "az monitor log-analytics query", or with the JSON download of Logs Insights';

/** The events in an EventList have no `apiVersion`. */
function isAuditEvent(value: unknown): boolean {
  if (textAt(value, 'auditID') !== undefined && textAt(value, 'stage') !== undefined) return true;
  return isAuditKind(value, 'Event');
}

function isAuditKind(value: unknown, kind: string): boolean {
  return textAt(value, 'kind') === kind && textAt(value, 'apiVersion')?.startsWith('audit.k8s.io/') === true;
}

/** Takes a file's records in order. */
export class ExportUnwrapper {
  /** An event came out of a cloud provider's wrapper. */
  isManaged = false;
  private hasTableRows = false;
  private hasList = false;
  private otherMessages = 0;
  private queryRows = 0;
  /** Why the last page is not the end of the export. */
  private unfinished: FileRecord | undefined;
  private knownFormat: string | undefined;

  /** Yields each audit event in the record, and a fault for each part that cannot be read. */
  *unwrap(record: FileRecord): Generator<FileRecord, void, undefined> {
    const { value, text, fault } = record;
    if (fault === undefined) return yield* this.fromValue(value, record);
    const prefix = text === undefined ? undefined : TIMESTAMP_PREFIX.exec(text)?.[0];
    if (prefix !== undefined) return yield* this.fromMessage(text?.slice(prefix.length), record);
    if (record.line === 1 && /(^|[,;])"?(@message|log_s|AuditId)"?([,;]|\s*$)/.test(text ?? ''))
      this.knownFormat = CSV;
    yield record;
  }

  /** The fault of an export that says that it is incomplete. */
  finish(): FileRecord | undefined {
    return this.unfinished;
  }

  /** Why a file with no audit event cannot be read, if that is known. */
  refusal(hasBadLines: boolean): string | undefined {
    const known = this.knownFormat ?? this.unfinished?.fault;
    if (known !== undefined) return known;
    if (this.otherMessages === 0)
      return this.hasList && !hasBadLines
        ? 'its list of events is empty. Check the time range and the filter of the export'
        : undefined;
    return `it has ${count(this.otherMessages, 'log message')}, but no Kubernetes audit event. On EKS, export the kube-apiserver-audit streams; on AKS, the category kube-audit or kube-audit-admin`;
  }

  notices(): string[] {
    const notices: [boolean, string][] = [
      [
        this.otherMessages > 0,
        `Left out ${count(this.otherMessages, 'message')} from logs other than the audit log.`,
      ],
      [
        this.hasTableRows,
        'The AKSAudit tables do not say whom a user impersonated, so such a write shows under the real user alone.',
      ],
    ];
    return notices.filter(([applies]) => applies).map(([, text]) => text);
  }

  private *fromValue(
    value: unknown,
    { line, size }: FileRecord,
    depth = 0,
  ): Generator<FileRecord, void, undefined> {
    const place = { line, size };
    if (isAuditEvent(value)) return yield { line, size, value };
    if (isList(value) && textAt(value, 0, 'field') !== undefined) {
      this.queryRows++;
      const message = value.find((cell) => textAt(cell, 'field') === '@message');
      if (message === undefined) return yield { ...place, fault: this.missing('@message') };
      return yield* this.fromMessage(at(message, 'value'), place);
    }
    const list = isList(value) ? value : LIST_KEYS.map((key) => at(value, key)).find(isList);
    if (list && depth < 3) {
      this.hasList = true;
      const share = { line, size: size / list.length };
      for (const item of list) {
        if (isAuditKind(value, 'EventList')) yield { ...share, value: item };
        else yield* this.fromValue(item, share, depth + 1);
      }
      if (isRecord(value)) this.endPage(value, line);
      return;
    }
    if (isRecord(value) && 'AuditId' in value) return yield this.fromTableRow(value, place);
    if (isRecord(at(value, 'protoPayload'))) this.knownFormat = GKE;
    const message =
      at(value, 'message') ??
      at(value, '@message') ??
      at(value, 'properties', 'log') ??
      at(value, 'log_s') ??
      (typeof value === 'string' ? value : undefined);
    if (message === undefined) yield { ...place, fault: 'not an audit event' };
    else yield* this.fromMessage(message, place);
  }

  /** A log group or a workspace also holds the plain logs of the control plane. A message that starts like JSON must be whole. */
  private *fromMessage(message: unknown, place: FileRecord): Generator<FileRecord, void, undefined> {
    const { line, size, isUnended } = place;
    const isJson = typeof message === 'string' && message.trimStart().startsWith('{');
    const { value, fault } = isJson ? parseLine(message, line) : { value: message, fault: undefined };
    if (fault !== undefined) yield { line, size, fault: 'its message is cut short, or is not JSON' };
    else if (isAuditEvent(value)) {
      this.isManaged = true;
      yield { line, size, value };
    } else if (isUnended && !isJson) yield { line, size, fault: CUT_SHORT };
    else this.otherMessages++;
  }

  private fromTableRow(row: JsonRecord, place: FileRecord): FileRecord {
    const absent = NEEDED_COLUMNS.find((column) => !(column in row));
    if (absent !== undefined) return { ...place, fault: this.missing(absent) };
    const event: JsonRecord = {};
    for (const [column, field] of Object.entries(TEXT_COLUMNS)) event[field] = row[column];
    for (const [column, field] of Object.entries(JSON_COLUMNS)) {
      const cell = row[column];
      // The Azure CLI prints every cell as a string, and an empty one as Python's None.
      if (cell === 'None' || cell === '') continue;
      const parsed =
        typeof cell === 'string' && /^[[{"]/.test(cell) ? parseLine(cell, place.line) : undefined;
      if (parsed?.fault !== undefined) return { ...place, fault: `${column} is cut short, or is not JSON` };
      event[field] = parsed ? parsed.value : cell;
    }
    this.isManaged = this.hasTableRows = true;
    return { ...place, value: event };
  }

  private missing(column: string): string {
    this.knownFormat ??= `its query left out ${column}. Run the query again with that field`;
    return `the query left out ${column}`;
  }

  private endPage(page: JsonRecord, line: number): void {
    const status = isList(page.results) ? textAt(page, 'status') : undefined;
    const matched = numberAt(page, 'statistics', 'recordsMatched') ?? 0;
    let fault: string | undefined;
    if (status !== undefined && status !== 'Complete')
      fault = 'the query had not completed. Get its results again';
    else if (textAt(page, 'nextToken') ?? textAt(page, 'NextToken'))
      fault = 'the export has more pages. Export it again without a limit';
    else if (matched > this.queryRows)
      fault = `the query returned ${this.queryRows} of ${count(matched, 'event')}. Raise its limit, or narrow it`;
    this.unfinished = fault === undefined ? undefined : { line, size: 0, fault };
  }
}
