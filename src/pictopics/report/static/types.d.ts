// The shapes of what Python sends, and of what the modules pass each other. Only `tsc` reads this file.

// ---- The model: report/queries/summary.py

/** Thresholds and colours that Python defines. */
interface Constants {
  heldShare: number;
  smallestShare: number;
  recurs: number;
  shortcutStrength: number;
  strongMark: number;
  memberShare: number;
  unusual: number;
  mixedEntropy: number;
  intervalLevel: number;
  topImages: number;
  longestName: number;
  editsVersion: number;
  palette: number[][];
  dim: number[];
}

interface Named {
  number: number;
  name: string;
  source: string;
  uncertain: boolean;
}

/** A subject's figures, and the rows of its examples. Under a filter, the report has no `share`. */
interface Card {
  share?: number;
  nImages: number;
  exemplars: number[];
  members: number[];
  fair: boolean;
}

/** A column of the other level, its part of this subject, and images that have much of both. */
type Overlap = [column: number, part: number, rows: number[]];
type Scored<Key> = [Key, number][];

/** A topic or a motif. Its `column` is its place in its level, and `number` is what users call it. */
interface Subject extends Named, Card {
  level: Level;
  column: number;
  labels: Scored<string>;
  tags: Scored<string>;
  renamedHere?: boolean;
  // Topics only.
  key?: string;
  parts?: number[];
  nMain?: number;
  background?: boolean;
  motifs?: Overlap[];
  recurrence?: number | null;
  seenTags?: string[];
  context?: Scored<string>;
  // Motifs only.
  litWords?: number[];
  topics?: Overlap[];
}

interface Edit {
  action: string;
  topics: number[];
  name: string;
}

/** An edit of an earlier fit that did not carry over, with its nearest topics in this one. */
interface Offer extends Edit {
  correlation: number;
}

type ChartKind = "groups" | "time" | "regression";

interface Model {
  constants: Constants;
  fit: string;
  version: string;
  nImages: number;
  nListed: number;
  nPictures: number;
  nWords: number;
  nSkipped: number;
  wholePictures: boolean;
  aspect: number;
  settings: Record<string, string | number | boolean>;
  topics: Subject[];
  motifs: Subject[];
  motifOfWord: number[];
  columnOfFitted: number[];
  hidden: { number: number; name: string }[];
  leftBehind: Offer[];
  hasTags: boolean;
  suggestsTags: boolean;
  textColumns: string[];
  columns: string[];
  filters: string[];
  label: string;
  covariates: string[];
  charts: Record<ChartKind, string[]>;
  survey: { weights: string; cluster: string };
  tooFew: string;
  skipped: [file: string, reason: string][];
  notes: string[];
  // The report only.
  unsaved?: Edit[];
  // The workbench only.
  revision?: string;
  nLogged?: number;
  contents?: string;
  pictures?: string;
  lastEdit?: string;
  notice?: string;
  dates?: string[];
  numbers?: string[];
}

interface Cards {
  nImages: number;
  topics: Card[];
  motifs: Card[];
}

// ---- Images: report/queries/images.py

type Verdict = "accepted" | "added" | "rejected" | null;

/** `key` is what the workbench knows an image by, even after a new fit. */
interface Identity {
  row: number;
  id: string;
  key?: string;
}

interface ImageEntry extends Identity {
  title?: string;
  topics: Scored<number>;
  motifs: Scored<number>;
  hasPicture?: boolean;
  /** The rows of all the sides of its object, with the front first. */
  sides?: number[];
  isBack?: boolean;
  fields?: string[];
  tags?: string[];
  suggested?: Scored<string>;
  values?: [column: string, groups: string[]][];
  // The report only: the image's values of each filter, by number, and its text for searches.
  groups?: number[][];
  text?: string;
  // The workbench only.
  hasOriginal?: boolean;
  reviews?: [tag: string, Verdict][];
  lit?: number[];
  p?: number;
  verdict?: Verdict;
}

/** A thumbnail and its maps of segments, in base64. `words` and `topics` have an entry for each segment. */
interface Picture {
  webp: string;
  maps: string;
  shape: [maps: number, height: number, width: number];
  words: number[];
  topics: number[];
}

interface SearchPage extends Answer {
  total: number;
  nPictured: number;
  images: ImageEntry[];
  by?: "tags" | "text";
  indexed?: boolean;
}

// ---- The map: report/queries/map.py

/** Each array has an entry for each image on the map. `topics` are columns. */
interface ImageMap {
  rows: number[];
  x: number[];
  y: number[];
  topics: number[];
  labels: [column: number, x: number, y: number][];
}

interface Colouring {
  names: string[];
  places: number[];
  ordered: boolean;
}

// ---- Statistics: report/queries/charts.py

/** Each array has an entry for each topic. `direction` is 1 for a clear rise, -1 for a clear fall, and otherwise 0. */
interface Change extends Answer {
  value: number[];
  low: number[];
  high: number[];
  p: (number | null)[];
  direction: number[];
  small: boolean;
  nBoth?: number;
  // A trend only.
  per?: string;
  size?: number;
}

/** `value`, `low` and `high` are topics x keys. `byContrast` has the topics' columns, most varied first. */
interface Chart extends Answer {
  column: string;
  keys: string[];
  sizes: number[];
  small: boolean[];
  value: number[][];
  low: number[][];
  high: number[][];
  byContrast: number[];
  // Over time only. `starts` are in years, and each of `runs` has the places of the keys that a line joins.
  period?: string;
  periods?: string[];
  starts?: number[];
  runs?: number[][];
  trend?: Change | null;
  // The regression only. `p` and `clear` are topics x keys. A number's unit is in `units` unless its key has it.
  p?: (number | null)[][];
  clear?: boolean[][];
  isNumber?: boolean[];
  units?: string[];
  nLeftOut?: number;
  // The report only.
  comparable?: string[];
  differences?: Record<string, Change>;
}

interface Outcome extends Change {
  outcome: string;
  compares: string;
  untested: boolean[];
  nLeftOut: number;
}

// ---- Validation: server/coding.py

interface Question {
  id: string;
  question: string;
  size: number;
  coders: [name: string, nCoded: number][];
}

interface Draw {
  question: string;
  size: number;
  kind?: string;
  numbers?: number[];
  text?: string;
}

interface Validation extends Answer {
  question: string;
  notes: string[];
  methods: string;
  agreement: { measure: string; between: string; value: number | null; low: number; high: number }[];
  shares: (Record<"share" | "low" | "high" | "uncorrected" | "n_images" | "n_codes", number> & {
    group: string;
    too_small: boolean;
  })[];
  differences: { row: number; model: string; code: string }[];
}

// ---- Slower details: report/queries/details.py

interface Footprint {
  place: string;
  heat: string;
}

type TypicalWord = [word: string, nImages: number, share: number, elsewhere: number];

interface Parts {
  words: Record<Level["key"], { word: number; p: number; samples: [row: number, segment: number][] }[][]>;
  relations: Record<"alike" | "together", Scored<number>[]>;
  merges: { left: number[]; right: number[]; likeness: number }[];
  places: Footprint[];
  quality: {
    overall: Record<string, number>;
    byTopic: Record<string, number | null>[];
    topicCounts: { n_topics: number; score: number; chosen: boolean }[];
    trace: Scored<number>;
    convergence: [verdict: "converged" | "rising" | "unknown", sentence: string];
    faults: string[][];
  };
  methods: { fit: string; shares: string; refits: string; references: string[]; command: string; notes: string };
}

// ---- The audit: report/queries/audit.py. A finding has the columns of its table.

type Box = number[];

interface Exhibit {
  row: number;
  note: string;
  box?: Box;
}

interface Exhibits {
  title: string;
  total: number;
  images: Exhibit[];
}

interface Finding {
  meaning: string;
  advice: string;
}

interface Mark extends Finding {
  mark: number;
  kind: "stamp" | "border" | "corners";
  place: string;
  label: string;
  strength: number;
  n_images: number;
  picture: string | null;
  centres: [x: number, y: number][];
  exhibits: Exhibits[];
}

interface Slice extends Finding {
  rank: number;
  repeats: number | null;
  kind: "topic" | "motif" | "mark";
  number: number;
  has: boolean;
  label: string;
  n_images: number;
  n_errors: number;
  n_rest: number;
  error_rate: number;
  low: number;
  high: number;
  rest_rate: number;
  rest_low: number;
  rest_high: number;
  p_adjusted: number;
  exhibits: Exhibits[];
}

interface Shortcut extends Finding {
  topic: number | null;
  motif: number | null;
  place: string;
  label: string;
  labels: string;
  strength: number;
}

interface ImageFinding extends Finding {
  row: number;
  other_row?: number;
  score?: number;
  predicted?: string;
}

/** What to do with an image, because of a finding. `label` is the suggested one, and `other` is the id of its copy. */
interface Task {
  image: ImageEntry;
  action: "remove" | "relabel" | "mend" | "check";
  finding: string;
  reason: string;
  label?: string;
  other?: string;
}

type Tickable = (tile: Node, task: Task) => HTMLElement;

interface Duplicate extends ImageFinding {
  kind: string;
  likeness: number;
  agreement: number | null;
  across: boolean;
  leak: boolean;
}

interface Scan extends ImageFinding {
  kind: "sideways" | "blank";
  is_back: boolean;
}

interface Audit extends Answer {
  column: string;
  warning: string | null;
  notLookedFor: string | null;
  sections: Record<string, { title: string; score: string; lookedFor: string }>;
  unchecked: string[];
  marks: Mark[];
  errors: Slice[];
  shortcuts: Shortcut[];
  outliers: ImageFinding[];
  disagreements: ImageFinding[];
  duplicates: Duplicate[];
  scans: Scan[];
  nScans: Record<Scan["kind"], number>;
  nMarks: number;
  nConfident: number;
  nDisagreements: number;
  nDuplicates: number;
  nLeaks: number;
  countsAll?: boolean;
}

// ---- The files that hold their own data: report/offline.py, and the intrusion study

interface ReportFile {
  model: Model;
  parts: Parts;
  audit: Audit;
  opensOn: string;
  charts: Record<ChartKind, Chart[]>;
  values: Scored<string>[];
  pictures: Record<number, Picture>;
  images: ImageEntry[];
  map: ImageMap;
  colourings: Record<string, Colouring>;
  typicalWords: Record<string, TypicalWord[][]>;
}

interface StudyFile {
  study: string;
  people: number;
  subsets: string[][][];
  practice: { pictures: string[]; odd: number };
}

// ---- Where views get their data: sources/offline.js, or sources/live.js and server/api.py

type Query = Record<string, string>;
/** A query being built, in which null removes a key. */
type Arguments = Record<string, string | number | number[] | null>;

/** A valid question that the model cannot answer gets only a `problem`, which the page shows instead. */
interface Answer {
  problem?: string;
}

interface Half extends Named {
  motifs: Scored<number>;
  share: number;
  nImages: number;
  examples: number[];
}

type JobName = "inspect" | "index";

interface Step {
  title: string;
  done: number;
  total: number;
}

interface TagCounts {
  tag: string;
  open: number;
  accepted: number;
  rejected: number;
}

type Saved = { revision?: string };
type Reviewed = { before: Verdict[] };

/** A `filter` has a key where.COLUMN for each condition. */
interface Source {
  live: boolean;
  searchesIn: string[];
  model(): Promise<Model>;
  watch(changed: () => unknown): void;
  edit(edit: Edit): Promise<Saved>;
  part<Name extends keyof Parts>(name: Name): Promise<Parts[Name]>;
  values(column: string, filter: Query): Promise<Scored<string>>;
  cards(filter: Query): Promise<Cards>;
  chart(kind: ChartKind, columns: string[], filter: Query, period?: string): Promise<Chart>;
  difference(chart: Chart, one: string, other: string, filter: Query): Promise<Change>;
  audit(columns: Arguments, filter: Query): Promise<Audit>;
  images(rows: number[], filter?: Query): Promise<ImageEntry[]>;
  image(row: number, key?: string): Promise<(ImageEntry & Answer) | undefined>;
  picture(row: number, encode: boolean, plain: boolean): Promise<{ id: string; picture?: Picture }>;
  search(query: Query, start: number, n: number): Promise<SearchPage>;
  ids(query: Query): Promise<string[]>;
  rows(query: Query): Promise<{ rows?: number[]; indexed?: boolean } & Answer>;
  identify(rows: number[]): Promise<Identity[]>;
  map(): Promise<ImageMap>;
  colours(column: string): Promise<Colouring>;
  typicalWords(column: string): Promise<TypicalWord[][]>;
  // The workbench only.
  undo?(): Promise<Saved>;
  split?(topic: number, moved: number[]): Promise<Saved>;
  halves?(topic: number, moved: string | null): Promise<{ halves: Half[] } & Answer>;
  review?(images: Identity[], tag: string, verdict: Verdict): Promise<Reviewed>;
  tags?(filter: Query): Promise<{
    tags: TagCounts[];
    nOpen: number;
    whyNone: string;
    nReviews: number;
    next: { row: number; at: number } | null;
  }>;
  questions?(): Promise<Question[]>;
  draw?(asked: Draw): Promise<{ id: string }>;
  sheet?(sample: string, coder: string): Promise<{ images: { row: number; key: string; code: string }[] }>;
  code?(sample: string, coder: string, image: string, answer: string): Promise<unknown>;
  validation?(query: Arguments): Promise<Validation>;
  outcome?(columns: string[], log: boolean, filter: Query): Promise<Outcome>;
  tagNames?(): Promise<string[]>;
  job?(name: JobName, start?: boolean): Promise<{ step: Step | null; notices: string[] }>;
  largeUrl?(row: number): string;
  originalUrl?(row: number): string;
  catalogue?(): Promise<Blob>;
}

// ---- The page's own

/** What an element can hold. A promise is not among them, so a missing `await` is an error. */
type Content = Node | string | number | false | null | undefined | Content[];
/** As methods, listeners may ask for a narrower kind of event. */
type Listener<Kind> = { handle(event: Kind): unknown }["handle"];
type Attributes = { [Name in keyof HTMLElementEventMap as `on${Name}`]?: Listener<HTMLElementEventMap[Name]> } & {
  [name: string]: string | number | boolean | null | Listener<Event>;
};
type TagElement<Tag> = Tag extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag] : HTMLElement;
type ElementOf<Selector> = TagElement<Selector extends `${infer Tag}.${string}` ? Tag : Selector>;
type Choice = (string | number)[];
type View = (argument: string, query: Query) => Content | Promise<Content>;

interface Level {
  noun: "topic" | "motif";
  key: "topics" | "motifs";
  all: Subject[];
  /** The column of each of a picture's segments, or -1 for a hidden topic. */
  columnsIn(picture: Picture): number[];
}

/** What a picture highlights: a subject, some visual words, or a box. */
type Highlighted = Partial<Subject> & { isMatch?: boolean; box?: Box };

interface LoadedPicture {
  id: string;
  picture?: Picture;
  bitmap?: ImageBitmap;
  maps?: Int16Array;
  lacksSegments?: boolean;
}

/** What Back restores of an entry in the history. */
interface Place {
  shown: Record<string, number>;
  selected: Map<string | number, Subject | ImageEntry>;
  scroll?: number;
  focus?: [label: string, nth: number] | null;
  drafts?: string[][];
  image?: string;
  showsOffers?: boolean;
}

interface PaintJob {
  run?(): Promise<unknown>;
  drop?(value?: unknown): void;
}

/** One showing of a view. `parts` are still to be filled in, and `work` keeps the page marked as busy. */
interface Visit {
  place: Place;
  parts: Promise<unknown>[];
  work: Set<Promise<unknown>>;
  observers: { disconnect(): void }[];
  toPaint: Set<PaintJob>;
  urgent: Set<PaintJob>;
  nPictures: number;
  isRestoring?: boolean;
}

interface ListOptions {
  size?: number;
  first?: number;
  endless?: boolean;
}

type Format = (value: number) => string;
type CsvRecord = Record<string, string | number | boolean | null>;

/** A row or point of a chart. */
interface Point {
  label: string;
  value: number;
  low?: number;
  high?: number;
  x?: number;
  /** Follows the label of a row. */
  note?: string;
  /** The number of images. */
  size?: number;
  /** It rests on too few images or clusters. */
  small?: boolean;
  /** It could be chance. */
  unclear?: boolean;
  chosen?: boolean;
  href?: string;
  /** More lines for the readout. */
  detail?: string[];
  /** Its row in the CSV file. */
  record?: CsvRecord;
}

interface ChartOptions {
  format?: Format;
  /** What a point's link opens, in words. */
  opens?: string;
  /** Shown under the chart in the page. */
  foot?: string;
  // The words around a downloaded picture. `across` names the horizontal axis of a line.
  title?: string;
  axis?: string;
  across?: string;
  note?: string;
  // The headings of label and value in the CSV file of points without a `record`.
  key?: string;
  quantity?: string;
  // A line only.
  fromZero?: boolean;
  runs?: Point[][];
}

interface Font {
  size: number;
  family: string;
}

interface Drawing {
  shapes: Content;
  height: number;
}
