// What the editor and the language server tell each other, beyond the Language Server Protocol.
import type { Location, Range } from 'vscode-languageserver';
import type { Path } from '../model/json.ts';
import type { TypeName } from '../model/objects.ts';
import type { FinalizerEntry } from '../model/settings.ts';

/** Always sent complete: as the initialization options, and as `linger/state` on each change. */
export interface EditorState {
  /** The connected cluster, if the view shows one. */
  cluster?: { source: string; name: string };
  /** Fields that a write was seen to reset. `kind` is a `kindKey`. */
  overwrites: { kind: string; path: Path }[];
  finalizerCatalog: FinalizerEntry[];
  schemaHints: 'auto' | 'on' | 'off';
  /** Set when Red Hat's YAML extension is on. `associated` lists the open documents that `yaml.schemas` covers. */
  redHat?: { associated: string[] };
}

export interface ManifestInfo extends TypeName {
  /** The first line of the object. */
  range: Range;
  name: string;
  namespace?: string;
  /** Not a template, a patch or broken. */
  canApply: boolean;
}

/** Go code that a lint rule reports. */
export interface FlaggedCode {
  location: Location;
  /** Its first line. */
  code: string;
  /** Its file and line, for people. */
  where: string;
  /** False if the source does not show which kind the code is about. */
  isOfKind: boolean;
}

/** The editor's requests, as `[parameters, result]`. */
export interface LanguageRequests {
  'linger/manifests': [{ uri: string }, ManifestInfo[]];
  /** The object at a line, as JSON text so that an int64 keeps its digits. */
  'linger/manifestAt': [{ uri: string; line: number }, { json: string; label: string } | { refusal: string }];
  'linger/goField': [TypeName & { path: Path }, Location | null];
  'linger/goCode': [{ rule: string; kind: string }, FlaggedCode[]];
}

/** `linger/folders` gives the workspace's folders after a change. */
export interface Folders {
  uris: string[];
}

/** The server's requests, `linger/clusterSchema` and `linger/clusterTypes`, go to the engine's methods of those names. */
export type SchemaRequest = TypeName & { source: string };
