// Reading the subject, and reporting on it.

import { attempt, call } from "./host.js";
import { Search } from "./search.js";
import { fill } from "./text.js";

/** @import { Finding, HostReport, HostSubject, Place, Severity, Side, Span } from "./types.js" */

/** No prompt has room for more, and the host stops a lens that floods it. */
const MOST_LEADS = 500;

/** What to say when a rule of lens.toml fires. `{name}` stands for a capture of the hit. */
export class Rule {
  #words;

  /** @param {{ id: string, severity: Severity, title: string, detail: string, fix: string }} words */
  constructor(words) {
    this.#words = words;
  }

  /**
   * The finding for one hit, for `Review.add`.
   * @param {Place} hit
   * @param {Pick<Finding, "cause" | "replacement">} [more]
   * @returns {Finding}
   */
  at({ at, captures }, more = {}) {
    const { id, severity } = this.#words;
    const [title, detail, fix] = [this.#words.title, this.#words.detail, this.#words.fix].map(
      (template) => fill(template, captures),
    );
    return { rule: id, severity, at, title, detail, fix, ...more };
  }
}

/** The files under review, and as much of the repository as the lens was granted. */
export class Subject {
  #host;
  #byPath;
  /** @type {Map<string, string[]>} */
  #lines = new Map();

  /** @param {HostSubject} host */
  constructor(host) {
    this.#host = host;
    /** The subject's files, sorted by path. */
    this.files = host.files();
    this.#byPath = new Map(this.files.map((file) => [file.path, file]));
  }

  /**
   * One file of the subject, by its current path.
   * @param {string} path
   */
  file(path) {
    return this.#byPath.get(path);
  }

  /** Searches added lines. Where whole files are reviewed, every line counts as added. */
  added() {
    return new Search(this, this.#host, { scope: "added-lines", globs: [] });
  }

  /** Searches removed lines. */
  removed() {
    return new Search(this, this.#host, { scope: "removed-lines", globs: [] });
  }

  /**
   * Searches the whole text of the subject's files on one side.
   * @param {Side} [side]
   */
  whole(side = "after") {
    return new Search(this, this.#host, { scope: `files-${side}`, globs: [] });
  }

  /** Searches every granted file. That is slow: ask once, for all names together. */
  repository() {
    return new Search(this, this.#host, { scope: "repository", globs: [] });
  }

  /**
   * A file's text, or `undefined` if it is absent, not granted, or in a bare diff.
   * @param {string} path
   * @param {Side} [side]
   */
  text(path, side = "after") {
    return attempt(() => this.#host.read(path, side));
  }

  /**
   * The whole lines of a span; empty where they cannot be read.
   * @param {Span} at
   * @returns {string}
   */
  lines({ path, side, firstLine, lastLine }) {
    const key = `${side}:${path}`;
    const lines =
      this.#lines.get(key) ??
      this.text(path, side)?.replace(/\n$/, "").split("\n") ??
      this.#hunkLines(path, side);
    this.#lines.set(key, lines);
    return lines.slice(firstLine - 1, lastLine).join("\n");
  }

  /**
   * The granted paths that match, or `undefined` where there is no repository.
   * @param {string} glob
   */
  paths(glob) {
    return attempt(() => this.#host.paths(glob), "unavailable");
  }

  /**
   * Days from a file's last change to the subject's own date, where git knows.
   * @param {string} path
   */
  ageDays(path) {
    return attempt(() => this.#host.ageDays(path));
  }

  /**
   * A bare diff's file cannot be read, but its hunks can be searched.
   * @param {string} path
   * @param {Side} side
   */
  #hunkLines(path, side) {
    /** @type {string[]} */
    const lines = [];
    if (!this.file(path)) return lines;
    const literal = `/${path.replace(/[\\*?[\]{}]/g, "\\$&")}`;
    for (const hit of this.whole(side).globs(literal).regex("^.+$")) {
      lines[hit.at.firstLine - 1] = hit.text;
    }
    return lines;
  }
}

/** What `check` is given: the subject, and somewhere to put results. */
export class Review extends Subject {
  #report;
  #leads = 0;

  /**
   * @param {HostSubject} subject
   * @param {HostReport} report
   */
  constructor(subject, report) {
    super(subject);
    this.#report = report;
  }

  /**
   * Reports a defect that the lens is sure of, once for each hit.
   * @param {Rule} rule
   * @param {Iterable<Place>} hits
   */
  report(rule, hits) {
    for (const hit of hits) this.add(rule.at(hit));
  }

  /**
   * Reports one finding.
   * @param {Finding} finding
   */
  add(finding) {
    call(() => this.#report.addFinding(finding));
  }

  /**
   * Points the model at each hit. `{name}` in the note stands for a capture.
   * @param {string} note
   * @param {Iterable<Place>} hits
   */
  leads(note, hits) {
    for (const hit of hits) this.lead(hit.at, fill(note, hit.captures));
  }

  /**
   * Points the model at one place. A lead is never reported on its own.
   * @param {Span} at
   * @param {string} note
   */
  lead(at, note) {
    if (this.#leads++ < MOST_LEADS) call(() => this.#report.addLead({ at, note }));
  }
}
