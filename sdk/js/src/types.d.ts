// The values of wit/lens.wit, as the toolchain presents them.

export type Severity = "info" | "minor" | "major" | "critical";
export type Side = "before" | "after";
export type Scope = "added-lines" | "removed-lines" | "files-after" | "files-before" | "repository";
export type FailureKind =
  | "denied"
  | "not-found"
  | "unavailable"
  | "too-large"
  | "invalid"
  | "other";

/** Lines of one file, counted from 1, both ends included. */
export interface Span {
  path: string;
  side: Side;
  firstLine: number;
  lastLine: number;
}

export interface File {
  path: string;
  previousPath?: string;
  status: "added" | "modified" | "renamed" | "deleted" | "unchanged";
  language?: string;
  /** Such as "code", "ui" or "migration". */
  kinds: string[];
  changed: Span[];
}

export interface Hit {
  at: Span;
  text: string;
  /** The named groups, or `$NAME` variables, that took part. */
  captures: Record<string, string>;
}

/** A hit, or a place that no search found. */
export type Place = Pick<Hit, "at"> & Partial<Hit>;

/** A defect that the lens is sure of. The host supplies the quote. */
export interface Finding {
  rule: string;
  severity: Severity;
  at: Span;
  /** The changed lines to blame, where `at` is untouched code. */
  cause?: Span;
  title: string;
  detail: string;
  fix: string;
  /** Text for the lines of `at`, where the fix is mechanical. */
  replacement?: string;
}

/** A place worth a model's attention. Never reported on its own. */
export interface Lead {
  at: Span;
  note: string;
}

/** An open finding of an earlier review. */
export interface PriorFinding {
  id: string;
  severity: Severity;
  at?: Span;
  timesFlagged: number;
}

export interface Query {
  pattern: string;
  scope: Scope;
  globs: string[];
}

export interface HostHit {
  at: Span;
  text: string;
  captures: { name: string; text: string }[];
}

export interface HostSubject {
  files(): File[];
  read(path: string, side: Side): string;
  paths(glob: string): string[];
  ageDays(path: string): number;
  search(query: Query): HostHit[];
  searchSyntax(language: string, query: Query): HostHit[];
}

export interface HostReport {
  addFinding(finding: Finding): void;
  addLead(lead: Lead): void;
}

export interface HostAssignment {
  questions(): string[];
  redLines(): string[];
  intent(): string | undefined;
  paths(): string[];
  findings(): Finding[];
  leads(): Lead[];
  prior(): PriorFinding[];
  attach(at: Span): void;
}
