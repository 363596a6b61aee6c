import type { Location, Range } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { withoutSilenced, type LintFinding, type Span } from '../lint/finding.ts';
import type { GoFinding } from '../lint/go/finding.ts';
import { MAX_FILE_MEGABYTES, MAX_FILE_SIZE } from '../lint/source-files.ts';
import { checkYaml, type YamlFacts } from '../lint/yaml/check.ts';
import type { KnownSchema } from '../lint/yaml/crds.ts';
import { isCustomResource, readDocuments, type YamlDocument } from '../lint/yaml/documents.ts';
import { nodeAt } from '../lint/yaml/tree.ts';
import type { Path } from '../model/json.ts';
import { kindKey, type TypeName } from '../model/objects.ts';
import type { EditorState, FlaggedCode } from '../protocol/language.ts';
import type { ClusterSchemas } from './cluster-schemas.ts';
import { keyOf, type WorkspaceFiles } from './workspace-files.ts';

export function rangeOf(document: TextDocument, { start, end }: Span): Range {
  return { start: document.positionAt(start), end: document.positionAt(end) };
}

/** Names a field without its list positions, so that it matches in every list item. */
const shapeOf = (path: Path): string =>
  JSON.stringify(path.map((step) => (typeof step === 'number' ? 0 : step)));

function notChecked(span: Span, message: string): LintFinding {
  return {
    rule: 'yaml-not-checked',
    severity: 'warning',
    message,
    confidence: 'confirmed',
    evidence: [],
    span,
  };
}

/** What is known about the open documents: from the workspace, the cluster and the editor's state. */
export class Analysis {
  state: EditorState = { overwrites: [], finalizerCatalog: [], schemaHints: 'auto' };
  readonly files: WorkspaceFiles;
  private readonly cluster: ClusterSchemas;
  private readonly parsed = new WeakMap<TextDocument, { version: number; documents: YamlDocument[] }>();

  constructor(files: WorkspaceFiles, cluster: ClusterSchemas) {
    this.files = files;
    this.cluster = cluster;
  }

  documentsOf(document: TextDocument): YamlDocument[] {
    let entry = this.parsed.get(document);
    if (entry?.version !== document.version) {
      const text = document.getText();
      entry = {
        version: document.version,
        documents: text.length > MAX_FILE_SIZE ? [] : readDocuments(text),
      };
      this.parsed.set(document, entry);
    }
    return entry.documents;
  }

  /** The workspace's CRD wins over the cluster's, since it is the one being worked on. */
  factsFor(document: TextDocument): YamlFacts {
    const local = this.files.workspace.factsFor(keyOf(document), document.getText());
    return {
      ...local,
      schema: (type) => {
        const own = local.schema(type);
        return own && 'schema' in own ? own : (this.cluster.get(this.state.cluster, type).schema ?? own);
      },
      overwritten: (type, path) =>
        this.state.overwrites.some(
          (seen) => seen.kind === kindKey(type) && shapeOf(seen.path) === shapeOf(path),
        ),
    };
  }

  schemaOf(facts: YamlFacts, type: TypeName): KnownSchema | undefined {
    const known = isCustomResource(type) ? facts.schema(type) : undefined;
    return known && 'schema' in known ? known : undefined;
  }

  /** Red Hat's extension uses a schema only where a modeline or `yaml.schemas` gives the file one. */
  givesSchemaHints(document: TextDocument): boolean {
    const { schemaHints, redHat } = this.state;
    if (schemaHints !== 'auto' || !redHat) return schemaHints !== 'off';
    const modeline = /^[ \t]*#[ \t]*(yaml-language-server[ \t]*:.*\$schema=|\$schema:)/m.test(
      document.getText(),
    );
    return !modeline && !redHat.associated.includes(document.uri);
  }

  async findings(document: TextDocument): Promise<GoFinding[]> {
    const { workspace } = this.files;
    if (document.languageId === 'go') await this.files.loadGo();
    const text = document.getText();
    if (text.length > MAX_FILE_SIZE)
      return [
        notChecked(
          { start: 0, end: 0 },
          `This file is larger than ${MAX_FILE_MEGABYTES} MB, so it was not checked.`,
        ),
      ];
    if (document.languageId === 'go') return workspace.go?.lint(keyOf(document)) ?? [];

    const documents = this.documentsOf(document);
    const facts = this.factsFor(document);
    const asked: Path[] = [];
    const goField: YamlFacts['goField'] = (type, path) => {
      asked.push(path);
      return facts.goField(type, path);
    };
    const { findings, noSchema, refused } = checkYaml(text, documents, { ...facts, goField });
    if (asked.length > 0 && !this.files.goLoaded) {
      await this.files.loadGo();
      return this.findings(document);
    }
    const unchecked = refused.map(({ span, message }) =>
      notChecked(span, `${message}, so this document was not checked.`),
    );
    for (const manifest of noSchema) {
      const { error } = this.cluster.get(this.state.cluster, manifest);
      const { span } = nodeAt(manifest.root, 'kind') ?? manifest.root;
      if (error)
        unchecked.push(
          notChecked(span, `The cluster's schema could not be read, so this was not checked. ${error}`),
        );
    }
    const gives = this.givesSchemaHints(document);
    const leavesSyntax = this.state.schemaHints === 'auto' && this.state.redHat !== undefined;
    return [...findings, ...withoutSilenced(text, unchecked)].filter(({ rule }) =>
      rule === 'yaml-syntax' && leavesSyntax ? false : gives || !rule.startsWith('yaml-'),
    );
  }

  async flaggedCode(rule: string, kind: string): Promise<FlaggedCode[]> {
    await this.files.loadGo();
    const { workspace } = this.files;
    return (workspace.go?.flagged(rule, kind) ?? []).map((finding) => {
      const { file, span } = finding;
      const location = this.goLocation(finding);
      return {
        location,
        code: workspace
          .goText(file)
          .slice(span.start, span.end)
          .replace(/\r?\n[^]*/, ''),
        where: `${this.files.nameOf(file)}:${location.range.start.line + 1}`,
        isOfKind: finding.kind === kind,
      };
    });
  }

  goDocument(file: string): TextDocument {
    return TextDocument.create(this.files.uriOf(file), 'go', 0, this.files.workspace.goText(file));
  }

  goLocation({ file, span }: { file: string; span: Span }): Location {
    const document = this.goDocument(file);
    return { uri: document.uri, range: rangeOf(document, span) };
  }
}
