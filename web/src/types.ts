// The shapes that pycore/workbench sends.

export type Flags = Record<string, string>;

export interface Field {
  name: string;
  label: string;
  help: string;
  choices: [string, string][];
  usual: string;
  automatic: boolean;
}

export interface FigureBlock {
  kind: "figure";
  /** It scrolls where there is less room, and starts with this share of its width in the middle. */
  least_width?: number;
  focus?: number;
  title: string;
  caption: string;
  source?: string;
  data: object[];
  layout: { height: number; xaxis: object; yaxis: object };
}

export interface TableBlock {
  kind: "table";
  wraps?: boolean;
  title: string;
  caption: string;
  source?: string;
  columns: string[];
  rows: string[][];
  csv: string;
  sparks?: number[][];
}

export interface Stat {
  label: string;
  help: string;
  value: string;
  interval: string;
  apparent?: string;
  baseline: string;
}

export interface Choice {
  label: string;
  setting: string;
  values: string[];
  /** The training settings that it sets. Null if it is about reading. */
  changes?: Flags | null;
}

/** How Python finds a notice's rows, or its columns if it is about no particular rows. */
export interface Lead {
  notice: string;
  column: string | null;
  label: string;
}

export interface NoticeBlock {
  kind: "notice";
  text: string;
  tone: string;
  choices?: Choice[];
  parts?: NoticeBlock[];
  lead?: Lead;
}

export type Block =
  | FigureBlock
  | TableBlock
  | { kind: "heading"; text: string }
  | NoticeBlock
  | { kind: "text"; text: string; tone: string }
  | { kind: "code"; text: string; title: string; folded?: boolean }
  | { kind: "stats"; items: Stat[]; source?: string }
  | { kind: "bars"; items: { label: string; share: number; text: string; colour: string }[] }
  | { kind: "choice"; name: string; label: string; options: string[]; value: string };

export interface OpenTable {
  name: string;
  rows: number;
  names: string[];
  part: string;
  sample: boolean;
  made: boolean;
  about: string;
  notices: NoticeBlock[];
  asked: Flags;
  reading: Field[];
  sheets: string[];
}

export interface Run {
  id: number;
  label: string;
  name: string;
  subject: string;
  detail: string;
  score: string;
  /** The key of its model file among the project's parts, unless it failed. */
  model: string | null;
  /** What its model takes with it of the table, and how that is brought up when it is saved. */
  holds: string;
  caution: "ask" | "tell" | null;
  here: boolean;
  own: boolean;
  second: string | null;
}

export interface Project {
  table: OpenTable | null;
  /** The part of the table that the open one replaced. */
  earlier: string | null;
  /** The name of the exercise's table, while another is open. */
  awayFrom?: string | null;
  shown: number | null;
  runs: Run[];
  private: string[];
  /** The parts of those tables. */
  privateParts?: string[];
}

/** The answer to a request that changes the project. */
export interface Changed {
  project: Project;
  run?: number;
  settings?: Flags;
  notes?: string;
  answers?: string;
  scripts?: Record<string, string>;
  starters?: Record<string, string>;
  link?: string;
  notice?: string;
  /** Where the project's parts lie in the request's file: their starts and sizes. */
  spans?: Record<string, [number, number]>;
}

export interface Results {
  leaderboard: Block[];
  summary: Block[];
  figures: Block[];
}

export interface About {
  classes: boolean;
  hazards: boolean;
  positive: string | null;
  threshold: number;
  suggested: number | null;
  confidence: number;
  linear: boolean;
  exact: boolean;
  own: boolean;
  refittable: boolean;
  curves: boolean;
  recalibratable: boolean;
  recalibrated: boolean;
  case: { name: string; levels: string[] | null; value: string; hint: string }[];
  verifiable: boolean;
  caution: string;
}

export interface Lesson {
  name: string;
  title: string;
  summary: string;
  steps: string[];
  writings: ({ function: string; starter: string; solution: string; uses: string[] } | null)[];
  inputs: Field[];
}

declare global {
  // The build defines these.
  const ASSETS: {
    worker: string;
    plotly: string;
    editor: string;
    wasm: string;
    packs: string[];
    bytes: number;
  };
  const CATALOGUE: {
    samples: { name: string; title: string; summary: string }[];
    lessons: Lesson[];
    reading: Field[];
    kinds: string[];
    plotly: object;
    mostBytes: { browser: number; native: number };
    mostNotes: number;
    mostLineBytes: number;
    /** The file of a project with no table or run, but for its last line. */
    emptyProject: string;
  };
}
