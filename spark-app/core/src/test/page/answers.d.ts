// The API's answers as the page's type check knows them, and its two libraries.

type Child = Node | string | null | undefined | false | Child[];

type Health = {
  name: string;
  layer: string;
  state: string;
  source_moment: string | null;
  freshness_seconds: number | null;
  rows: number | null;
  remarks: string[];
};
type Edge = { from: string; to: string; how: string; columns: string[] };
type Parameter = { name: string; type: string; secret: boolean; required: boolean; default: string | null };
type Overview = { name: string; tables: Health[]; edges: Edge[]; parameters: Parameter[]; faults: string[]; run: Run | null };
type ColumnName = { table: string; column: string };
type Table = {
  layer: string;
  description: string | null;
  version: number | null;
  rows: number | null;
  place: string;
  health?: Health;
  inputs: string[];
  users: string[];
  quarantine: string | null;
  definition: { key: string; values: string[] }[];
  joins: { table: string; as: string; type: string; condition: string; matches: string }[];
  checks: { name: string; rule: string; on_fail: string; failing: number }[];
  columns: { name: string; type: string; key: boolean; comment: string | null; from: ColumnName[]; feeds: ColumnName[] }[];
};
type Rows = { columns: { name: string; number: boolean; time: boolean }[]; rows: (string | null)[][]; cut: boolean };
type Figures = Rows & { edition: string; parameters: Record<string, string>; health?: Health };
type Subjects = { edition: string; subjects: Subject[] };
type Step = {
  name: string;
  layer: string;
  mode: string;
  reason: string;
  seconds: number;
  start_seconds: number;
  inserted: number;
  updated: number;
  deleted: number;
  notes: string[];
  tasks?: { slowest_seconds: number; median_seconds: number; retries: number; speculative_copies: number };
};
type Run = {
  key: string;
  run_id: string;
  pipeline: string;
  status: string;
  started_at: string;
  seconds: number;
  parameters: Record<string, string>;
  tables: Step[];
  scripts: { name: string; status: string; reason: string; seconds: number; output: string[] }[];
  published: { name: string; to: string; mode: string; reason: string; written: number; removed: number }[];
  modes?: Record<string, number>;
  error?: string | null;
  elsewhere?: string;
  stoppable?: boolean;
  estimated_starts?: boolean;
};
type Kpi = { name: string; sql: string; description: string | null; unit: string | null };
type Subject = { name: string; basis: string; tables: string[]; kpis: Kpi[]; groups: { name: string; time: boolean }[] };

type Point = { x: number; y: number };
type Layout = {
  setGraph(options: object): void;
  setNode(id: string, size: object): void;
  setEdge(from: string, to: string, label: object): void;
  graph(): { width: number; height: number };
  node(id: string): Point & { width: number };
  edge(from: string, to: string): Point & { points: Point[] };
};
declare const dagre: { graphlib: { Graph: new () => Layout }; layout(graph: Layout): void };
