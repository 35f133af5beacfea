// Types for the page's JavaScript. Only the type checker reads this file.

type Point = [x: number, y: number];
type View = "overlay" | "source" | "mask" | "cutout" | "composite" | "stage";
type Quality = "thumbnail" | "draft" | "playing" | "full";
type BrushKind = "keep" | "drop";

interface Correction {
  frame: number;
  strokes: { kind: BrushKind; points: Point[]; radius: number }[];
}

/** A place on the canvas. `isOther` asks for the other brush, or to drop. */
interface Pointer {
  x: number;
  y: number;
  isOther: boolean;
}

/** The frame's size on the canvas, and its top left corner. */
interface Placement {
  scale: number;
  x: number;
  y: number;
}

/** What a tool does from the press of a button to its release. It paints in the frame's pixels. */
interface Gesture {
  cursor?: string;
  move(pointer: Pointer): void;
  paint?(context: CanvasRenderingContext2D, scale: number): unknown;
  finish?(pointer: Pointer): void;
}

/** A byte for each pixel of the frame, at any size. */
interface Plane {
  levels: Uint8Array;
  width: number;
  height: number;
}

/** An object, from `state.py`. */
interface Thing {
  key: string;
  id: number;
  name: string;
  colour: string;
  first: number;
  last: number;
  kept: boolean;
  isPicked: boolean;
}

/** A field's JSON schema, from `controls.py`. */
interface Control {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  readOnly?: boolean;
  /** How far its slider goes either way, if the page sets that. */
  reach?: number;
}

/** The part of `ExportChoices` that the page reads by name. */
interface ExportChoices {
  matte: boolean;
  behind: "blur" | "original" | "colour" | "upload";
  colour: string;
}

/** `setup` in `state.py`. */
interface Setup {
  name: string;
  content: string;
  folder: string;
  size: [width: number, height: number];
  rate: number;
  first: number;
  times: number[];
  clip: number;
  radius: number;
  workflow: string;
  hasExtra: boolean;
  stages: { name: string; controls: Record<string, Control>; reruns: string[] }[];
  choices: ExportChoices;
  controls: Record<"edge" | "layer" | "cutout", Record<string, Control>>;
}

/** `state` in `state.py`, with the export and the upload that `routes.py` adds. */
interface ServerState {
  revision: number;
  loads: number;
  status: "computing" | "saving" | "saved" | "failed";
  error: string | null;
  outdated: boolean;
  versions: (string | null)[];
  fresh: boolean[];
  stages: Record<string, { key: string; clips: number; left?: number }>;
  values: Record<string, unknown>;
  corrections: (Correction & { text: string; key: string })[];
  objects: Thing[] | null;
  listing: string | null;
  isListed: boolean;
  undo: string | null;
  redo: string | null;
  isCompared: boolean;
  export: {
    status: "waiting" | "writing" | "done" | "failed" | "cancelled";
    progress: number;
    name: string | null;
    error: string | null;
  } | null;
  upload: string | null;
  uploads: number;
}

/** `Wanted` in `screen.py`. */
interface Wanted {
  frame: number;
  view: View;
  quality: Quality;
  zoom?: number;
  stage?: string;
  choices?: ExportChoices;
}

interface Store {
  server: ServerState;
  confidence: (number | null)[];
  doubts: { first: number; last: number; worst: number }[];
  /** For each frame, the share of its subject that the last edit changed. */
  changed: number[] | null;
  /** The requests that the server has not answered, oldest first. */
  outbox: { path: string; body: any; ticket: string; onSuccess: Partial<Store> }[];
  frame: number;
  /** The picture on screen, which may lag behind `frame`. */
  shown: (Wanted & { bitmap: ImageBitmap; isStandIn: boolean; ticket: number }) | null;
  isPlaying: boolean;
  view: View;
  stage: string;
  /** Whether the key that shows the source is held down. */
  isPeeking: boolean;
  /** Null fits the frame to the canvas. */
  placed: Placement | null;
  /** Pixels of the screen for each of the frame's. */
  zoom: number;
  pointer: Pointer | null;
  /** The key of the object whose row in the list is under the pointer. */
  pointedRow: string | null;
  /** What a click would take. It has a key if it is a listed object. */
  highlight: { key: string | null; frame: number; ids?: Plane; veil: OffscreenCanvas } | null;
  tool: BrushKind | "pick" | "pan";
  radius: number;
  showsStrokes: boolean;
  panel: "objects" | "corrections" | "parameters" | "export";
  /** What the export panel makes. */
  kind: "cutout" | "composite";
  choices: ExportChoices;
  formats: Record<Store["kind"], string>;
  /** Whether this page asked for the export under way, and so should download it. */
  awaitsExport: boolean;
  error: string | null;
}

/** The elements of `index.html` that are more than a plain `HTMLElement`, by selector. */
type Elements = Record<"#screen" | "#timeline", HTMLCanvasElement> &
  Record<"#radius" | "#colour" | "#upload" | "#frame", HTMLInputElement> &
  Record<"#undo" | "#redo" | "#doubt" | "#render" | "[data-workflow=best]", HTMLButtonElement> &
  Record<"#stage" | "#format", HTMLSelectElement> &
  Record<"#shortcuts", HTMLDialogElement> &
  Record<"#rendering progress", HTMLProgressElement>;

type Select = <S extends string>(selector: S) => S extends keyof Elements ? Elements[S] : HTMLElement;
