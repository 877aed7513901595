// What the dashboard reads of the server's answers (schema/openapi.json), for the type check of its JSDoc.

type Measure = number | null;
type Interval = [number, number] | null;
type Sizes = Record<string, number>;

interface Window {
  Chart: any;
  hljs: any;
}

interface Finding {
  code: string;
  severity: "error" | "warning" | "info";
  line?: number | null;
  message: string;
  hint?: string | null;
}

interface Benchmark {
  median_ms: number;
  min_ms: number;
  max_ms: number;
  cv_percent: number;
  runs: number;
  tflops: Measure;
  gb_per_s: Measure;
  speedup: Measure;
  roofline_fraction: Measure;
    own_kernel_share?: Measure;
  baseline_ms: Measure;
  sizes: Sizes;
  samples_ms: number[];
  mode: string;
  noisy: boolean;
  throttled?: boolean;
}

interface Launch {
  kernel: string;
  grid: number[];
  block: number[];
  shared_bytes: number;
  line: number | null;
}

interface Kernel {
  name: string;
  registers: number;
  shared_bytes: number;
  stack_bytes: number;
  spill_store_bytes: number;
  spill_load_bytes: number;
}

interface Result {
  id: string;
  record_id: string | number | null;
  status: "queued" | "running" | "done" | "error" | "cancelled";
  error?: string;
  model?: string | null;
  author?: string | null;
  run?: string | null;
  batch?: string | null;
  meta?: unknown;
  repair_of?: string | null;
  round: number;
  created_at: string;
  task: string | null;
  problem?: string | null;
  step?: Measure;
  task_found_by?: string | null;
  tier: string | null;
  correct: boolean | null;
  unverified_reason?: string | null;
  reward?: Measure;
  replaced_share?: Measure;
  provisional?: { tier: string; correct: boolean; reward: Measure } | null;
  evidence?: Record<string, { extent: "full" | "sampled" | "none"; why?: string | null }> | null;
  lane?: string;
  engine?: string | null;
  target?: string;
  ran_on?: { device: string; arch: string | null } | null;
  stages?: Record<string, { status: string; ms?: Measure }>;
  extraction?: { chosen: string | null } | null;
  entry?: { kind: string; name: string | null; inferred: boolean } | null;
  findings?: Finding[];
  coverage?: { summary: string } | null;
  cases?: { sizes: Sizes; pattern: string; engine: string; passed: boolean | null; max_relative_error: Measure }[];
  kernels?: Kernel[];
  launches?: Launch[];
  scores?: Record<string, Measure>;
  score_details?: Record<string, { measurements?: Record<string, unknown>; reasons?: string[] }>;
  benchmark?: Benchmark | null;
  feedback?: string | null;
  provenance?: Record<string, unknown>;
  sha256?: Record<string, string | null>;
}

interface Tally {
  total: number;
  done: number;
  pending: number;
  errors: number;
  tiers: Record<string, number>;
  decided: number;
  correct: number;
  repaired: number;
  decided_share: Measure;
  pass_rate: Measure;
  pass_rate_interval: Interval;
  timed: number;
  provisional: number;
  provisional_correct: number;
  mean_reward: Measure;
  mean_reward_interval: Interval;
  pass_at_k: Record<string, Measure>;
  pass_at_k_intervals: Record<string, Interval>;
  pass_at_k_problems: Record<string, number>;
  fast_p: Record<string, Measure>;
  fast_p_intervals: Record<string, Interval>;
  gold_rate: Measure;
  stages: Record<string, { passed: number; failed: number; unverified: number }>;
  unverified_reasons: Record<string, number>;
  findings: { code: string; count: number }[];
}

type GroupKey = "model" | "problem" | "task" | "run" | "day" | "hour" | "minute";
type Group = Tally & Partial<Record<GroupKey, string | null>> & { step?: Measure };
type Labels = Record<"model" | "run" | "problem" | "device" | "meta", string[]>;

interface Stats {
  overall: Tally;
  limited: Record<string, { values: number; span?: number }>;
  groups: Group[];
}

interface TaskSummary {
  name: string;
  title?: string;
  description?: string;
  signature: string;
}

interface Health {
  status: string;
  ready: boolean;
  engine?: string;
  target?: string;
  worker_restarts?: number;
  version?: string;
  toolkit?: { nvrtc: string };
  sandbox?: Record<string, boolean>;
  devices?: { name: string; arch: string; memory_bytes: number; state: string; worker?: string }[];
  unserved_targets?: string[];
  queue?: { waiting: number; running: number; finished: number; per_second: number };
  workers?: { name: string; jobs: number; running: number; finished: number; ready?: boolean; targets?: string[] }[];
}

interface BoardEntry {
  rank: number;
  id: string;
  record_id: string | null;
  author: string | null;
  model: string | null;
  tier: string;
  median_us: number;
  speedup: Measure;
  created_at: string;
}

interface Board {
  problem: string | null;
  device: string | null;
  sizes: Sizes | null;
  submissions: number;
  fastest_us: number;
  slowest_us: number;
  entries: BoardEntry[];
}

type Counts = Record<"total" | "passed" | "failed" | "unverified" | "pending" | "timed", number>;
type Times = Partial<Record<"median_ms" | "min_ms" | "max_ms" | "cv_percent" | "tflops" | "gb_per_s", number>>;
type Problem = { task?: string; sizes?: Record<string, number> };
type Named = { id?: string; name: string };
type Place = Named & Times & { rank: number; slowdown: number; configuration?: Record<string, unknown> };
type Ranking = Problem & { device: string; timed: number; top: Place[] };

interface Sweep extends Counts {
  name: string;
  task: string;
  created_at: string;
  imported: boolean;
  parameters: Record<string, unknown[]>;
  rankings: Ranking[];
  failures: (Named & Problem & { status: string; reason?: string; message?: string })[];
}

type Sided<Name extends string, Value> = Record<`${Name}_a` | `${Name}_b`, Value>;
type ProblemChange = { problem: string; change: Measure; flipped: boolean } & Sided<"attempts" | "correct", number> &
  Sided<"mean_reward" | "fast_1" | "decided_share", Measure>;

interface Comparison {
  passed: boolean;
  breaches: string[];
  paired: number;
  sides: (Counts & { side: string; selection: string; device?: string })[];
  over_problems: Record<"shared" | "better" | "worse", number> & Sided<"pass_at_1", Measure> & { change_interval: Interval };
  problems: ProblemChange[];
  flips: (Problem & Named & { verdict_a: string; verdict_b: string; id_a?: string; id_b?: string })[];
  parity: (Problem & Record<"error_a" | "error_b" | "difference", number | null>)[];
  fastest: (Problem & Named & Times & { side: string })[];
  overlap: (Problem & Record<"top" | "shared" | "jaccard" | "near_ties" | "best_ratio" | "mean_ratio", number>)[];
  leaders: (Problem & Named & Record<"rank_a" | "rank_b" | "ms_a" | "ms_b", number | null> & { near_tie: boolean })[];
  rejections: (Named & { reason: string; message?: string; count_a: number; count_b: number })[];
}
