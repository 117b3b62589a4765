// What the server sends. Offsets count code points from the start of the document, and ends are exclusive.

type Stretch = { start: number; end: number };
type Span = Stretch & { label: string; origin: "person" | "term" | "model"; score: number | null };
type Judgement = { review: Stretch[]; spans: Span[] };
type StoredAnswer = Judgement & { action?: number; key: string | null; person: string };
type Knowledge = { revision: number; answers: StoredAnswer[] };
type Passage = Stretch &
  Knowledge & {
    document: number;
    title: string;
    length: number;
    offset: number;
    text: string;
    review: Stretch[];
    suggestions: Span[];
    partial: boolean;
    blind: boolean;
    independent: boolean;
  };
type Occurrence = { passage: Passage; inside: string | null };
type Receipt = { revision: number; action: number | null; kept: Passage[] };
type Page<Item> = { total: number; items: Item[] };
type Label = { name: string; guidance: string };
type Term = { text: string; label?: string; score?: number };
type ListedTerm = { text: string; label: string; id: string | null; regex: boolean; origin: "list" | "person" };
type Renaming = { id: number; kind: "rename" | "merge"; note: string; time: number };
type Upload = { id: number; name: string; time: number; documents: number; terms: number; answers: number };
type DocumentSummary = { id: number; name: string | null; opening: string; length: number };
type Preview = {
  items: number;
  sample: { text: string; label: string | null }[];
  labels: Record<string, number>;
  sheets: string[];
  sheet: string | null;
  columns: string[];
  text_column: string | null;
  warnings: string[];
  doubt: string | null;
  error: string | null;
};
type Action = { action: number; person: string; time: number };
type Entry = Action & {
  id: number;
  batch: number;
  kind: string;
  passage: Passage;
  doubt: number;
  model_spans: Span[] | null;
};
type TermDecision = Action & { text: string; label: string; listed: boolean; held_back: boolean };
type Dispute = { passage: Passage; versions: Record<string, Span[]> };
type Agreement = { first: string; second: string; words: number; f1: number | null; kappa: number | null };
type CurvePoint = { words: number; f1: number; low: number; high: number };
type Scores = { precision: number; recall: number; f1: number; gold: number };
type Figures = { f1: number; low: number; high: number; by_label: Record<string, Scores> };
type Evaluation = {
  labelled: number;
  entities: number;
  model: Figures | null;
  terms: Figures | null;
  curve: CurvePoint[];
  advice: string;
  thresholds: { min_score: number; precision: number; recall: number }[];
  previous: { words: number; words_read: number; figures: Figures; gained: string[]; lost: string[] } | null;
  notes: string[];
  language_models: Record<string, Figures>;
};

type State = {
  name: string;
  guest: string | null;
  shared: boolean;
  upload_limit: number;
  language_model: { name: string; running: boolean; message: string } | null;
  project: string | null;
  revision: number;
  labels: Label[];
  former_labels: [former: string, present: string][];
  answers: number;
  words_judged: number;
  trainer: {
    state: "idle" | "training" | "failed";
    task: string | null;
    fraction: number | null;
    error: string | null;
    draft: boolean;
    version: number | null;
  } | null;
};

type Status = {
  documents: number;
  words: number;
  terms: number;
  test_documents: number;
  test_labelled: number;
  overlap: number;
  people: { name: string; invited: boolean; answers: number; words: number }[];
};

/** Draws itself into `main`. The signal fires when the person leaves it. */
type View = (main: HTMLElement, signal: AbortSignal) => Promise<void>;
