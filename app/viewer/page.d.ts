// Types for the page's JavaScript. Only the type checker reads this file.

type Point = [x: number, y: number];
type View = "overlay" | "source" | "mask" | "cutout" | "composite" | "stage";
type Quality = "thumbnail" | "draft" | "playing" | "full";
type BrushKind = "keep" | "drop";

interface Correction {
  frame: number;
  strokes: { kind: BrushKind; points: Point[]; radius: number }[];
}

/** A correction that is being drawn, with the pointer's last place and whether that was in the frame. */
interface Drawing {
  kind: BrushKind;
  correction: Correction;
  previous?: Point;
  wasInside?: boolean;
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
  folder: string;
  size: [width: number, height: number];
  rate: number;
  first: number;
  times: number[];
  clip: number;
  radius: number;
  workflow: string;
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
  corrections: (Correction & { text: string })[];
  undone: number[];
  export: {
    status: "waiting" | "writing" | "done" | "failed" | "cancelled";
    progress: number;
    name: string | null;
    error: string | null;
  } | null;
  upload: string | null;
}

/** `Wanted` in `screen.py`. */
interface Wanted {
  frame: number;
  view: View;
  quality: Quality;
  stage?: string;
  choices?: ExportChoices;
}

interface Store {
  server: ServerState;
  confidence: (number | null)[];
  doubts: { first: number; last: number; worst: number }[];
  frame: number;
  /** The picture on screen, which may lag behind `frame`. */
  shown: (Wanted & { bitmap: ImageBitmap; isStandIn: boolean; ticket: number }) | null;
  isPlaying: boolean;
  view: View;
  stage: string;
  /** Whether the key that shows the source is held down. */
  isPeeking: boolean;
  tool: BrushKind | "pan";
  radius: number;
  showsStrokes: boolean;
  panel: "corrections" | "parameters" | "export";
  /** What the export panel makes. */
  kind: "cutout" | "composite";
  choices: ExportChoices;
  error: string | null;
}

/** The elements of `index.html` that are more than a plain `HTMLElement`, by selector. */
type Elements = Record<"#screen" | "#timeline", HTMLCanvasElement> &
  Record<"#radius" | "#colour" | "#upload" | "#frame", HTMLInputElement> &
  Record<"#undo" | "#redo" | "#doubt", HTMLButtonElement> &
  Record<"#stage" | "#format", HTMLSelectElement> &
  Record<"#shortcuts", HTMLDialogElement> &
  Record<"#rendering progress", HTMLProgressElement>;

type Select = <S extends string>(selector: S) => S extends keyof Elements ? Elements[S] : HTMLElement;
