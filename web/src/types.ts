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
  title: string;
  caption: string;
  data: object[];
  layout: { height: number; xaxis: object; yaxis: object };
}

export interface TableBlock {
  kind: "table";
  title: string;
  caption: string;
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
  baseline: string;
}

export interface Choice {
  label: string;
  setting: string;
  values: string[];
}

export interface NoticeBlock {
  kind: "notice";
  text: string;
  tone: string;
  choices?: Choice[];
  parts?: NoticeBlock[];
}

export type Block =
  | FigureBlock
  | TableBlock
  | { kind: "heading"; text: string }
  | NoticeBlock
  | { kind: "text"; text: string; tone: string }
  | { kind: "code"; text: string; title: string }
  | { kind: "stats"; items: Stat[] }
  | { kind: "bars"; items: { label: string; share: number; text: string; colour: string }[] }
  | { kind: "choice"; name: string; label: string; options: string[]; value: string };

export interface OpenTable {
  name: string;
  rows: number;
  names: string[];
  sample: boolean;
  about: string;
  notices: NoticeBlock[];
  asked: Flags;
  reading: Field[];
  sheets: string[];
  settings: Flags;
  notice: string;
}

export interface Run {
  id: number;
  title: string;
  subject: string;
  detail: string;
  score: string;
  settings: Flags;
  model: string | null;
  diverged: object | null;
  sample: boolean;
  table: string;
  saved?: boolean;
  opened?: boolean;
}

export interface Outcome {
  summary: Block[];
  figures: Block[];
  notes: Block[];
}

export interface About {
  classes: boolean;
  positive: string | null;
  threshold: number;
  suggested: number | null;
  confidence: number;
  linear: boolean;
  exact: boolean;
  own: boolean;
  other: string | null;
  refittable: boolean;
  case: { name: string; levels: string[] | null; value: string; hint: string }[];
  verify: string;
  caution: string;
}

export interface Lesson {
  name: string;
  title: string;
  summary: string;
  steps: string[];
  inputs: Field[];
}

declare global {
  // The build defines these.
  const ASSETS: { worker: string; plotly: string; wasm: string; packs: string[]; bytes: number };
  const CATALOGUE: {
    samples: { name: string; title: string; summary: string }[];
    lessons: Lesson[];
    reading: Field[];
    kinds: string[];
    plotly: object;
  };
}
