// Records that the browser scripts exchange with the server. Only the type check reads this file.

export type Point = [x: number, y: number];
export type Bounds = [left: number, top: number, right: number, bottom: number];

/** `paarvai.core.shapes.Shape`, packed. `points` is "x y x y …", in pixels of the full-size image. */
export interface Shape {
  kind: string;
  label: string;
  points: string;
  radius: number;
  text: string;
  id: string;
  beneath: boolean;
  category?: string;
  // Provenance and painting order, from the server.
  origin?: string;
  model?: string;
  author?: string;
  time?: string;
  z_index?: number;
  // Set by the canvas on shapes that are not labels.
  isSuggestion?: boolean;
  isGuide?: boolean;
}

/** `paarvai.workspace.operations.Operation`. `item` is set where one action spans several items. */
export interface Operation {
  verb: string;
  target?: string;
  value?: unknown;
  origin?: string;
  model?: string;
  id?: string;
  item?: string;
}

export interface Labels {
  shapes: Shape[];
  marks: Record<string, unknown>;
}

export interface LabelState extends Labels {
  revision: number;
  can_undo: boolean;
  can_redo: boolean;
}

/** The shapes and marks that changed after `base_revision`. With `base_revision` 0, all of them. */
export interface LabelChanges extends LabelState {
  base_revision: number;
  removed_ids: string[];
}

/** One queued action. This is the stored format in `localStorage`, under `key`. */
export interface OutboxEntry {
  key: string;
  url: string;
  action: string;
  operations: Operation[];
}

/** The `detail` of an outbox "change" event. It is empty unless the server answered a request. */
export interface OutboxChange {
  url?: string;
  keys?: string[];
  reply?: unknown;
  rejection?: string;
}

export interface Prediction {
  revision: number;
  model: string;
  note: string;
  suggestions: Shape[];
  overlays: Record<string, string>;
  /** Whether another request will bring more of the suggestions' transcriptions. */
  is_partial?: boolean;
}

export interface ImageSource {
  url: string;
  detail_url: string;
  url_long_side: number;
}

interface NamedControl {
  name: string;
  title: string;
  key: string;
}

export interface CanvasCommand extends NamedControl {
  accepts: boolean;
  toggles: string;
  primary: boolean;
}

/** What `paarvai.ui.canvas.render_canvas` sends. */
export interface CanvasData {
  key: string;
  workspace: string;
  identity: string;
  item: string;
  item_state: string;
  size: Point;
  image: ImageSource;
  labels_url: string;
  prediction_url: string;
  tools: string[];
  classes: (NamedControl & { color: string; category: string })[];
  commands: CanvasCommand[];
  layers: (NamedControl & { color: string; visible: boolean })[];
  overlays: Record<string, string>;
  suggestions: Shape[];
  model: string;
  dismiss_as: string;
  note: string;
  guides: Shape[];
  shape_colors: Record<string, string>;
  default_color: string;
  captions: "text" | "label" | "";
  transcribe: boolean;
  fixed_corners: boolean;
  selected: string[] | null;
  events: string[];
  prefetch: string[];
  height: string;
}

export type SetTriggerValue = (name: string, value: unknown) => void;

/** What Streamlit passes to a component's `mount`. */
export interface MountArguments<Data> {
  parentElement: HTMLElement | ShadowRoot;
  data: Data;
  setTriggerValue: SetTriggerValue;
}
