// Records that the proofreader and the glyph editor exchange with the server. Only the type check reads this file.

import type { Bounds, Operation, Point } from "./types.js";

/** Four corners in page pixels, clockwise from the top of the first letter. */
export type Outline = Point[];
export type HistoryVerb = "undo" | "redo";

/** `paarvai.tasks.ocr.history.HistoryStep`. */
export interface HistoryStep {
  item_ids: string[];
  message: string;
}

export interface Page {
  id: string;
  title: string;
  size: Point;
  image_url: string;
  labels_url: string;
  /** With `?points=`, a line's image. With `/METHOD?points=`, its text. */
  crop_url: string;
  /** In the review queue: the page's unconfirmed lines that the queue does not hold. */
  unlisted_line_count?: number;
}

/** A letter's range in the text, in UTF-16 units. Only an uncertain letter has `choices`, itself first. */
export interface Letter {
  start: number;
  end: number;
  /** Where it starts along the line, from 0 to 1. */
  position: number;
  choices: string[] | null;
}

/** Consecutive lines with the same `id` form one block. */
export interface Block {
  id: string;
  kind: string;
  is_excluded: boolean;
}

export interface Line {
  id: string;
  state: "read" | "draft" | "line" | "removed";
  text: string;
  outline: Outline;
  letters: Letter[];
  block: Block;
  page: Page;
  is_random?: boolean;
}

export interface LinesReply {
  lines: Line[];
  /** Whether the user has changed the page's order or blocks. */
  is_arranged: boolean;
}

/** The lines after an edit, and the operations that store it. */
export interface LineEdit {
  lines: Line[];
  operations: Operation[];
}

/** What `paarvai.ui.reading.proofreader.render_proofreader` sends. */
export interface ProofreaderData {
  workspace: string;
  lines_url: string;
  history_url: string;
  labels_url_prefix: string;
  method: string;
  /** Changes whenever the lines must be fetched again. */
  refresh_key: string;
  /** Null for the review queue. */
  page: Page | null;
  block_titles: Record<string, string>;
  height: string;
  unread_count: number;
}

export interface GlyphPrediction {
  image_url: string;
  prediction: string;
  alternatives: string[];
  hmm: string;
  svm: string;
}

export interface Glyph extends GlyphPrediction {
  /** "item id/shape id" */
  key: string;
  item: string;
  id: string;
  points: string;
  page_title: string;
}

/** `label` is null for unlabeled glyphs, and "" for noise. `glyphs` is absent unless they were fetched. */
export interface GlyphGroup {
  name: string;
  label: string | null;
  proposal: string;
  count: number;
  glyphs?: Glyph[];
}

export interface GridReply {
  groups: GlyphGroup[];
  label_count: number;
  glyph_count: number;
  pending_item_count: number;
}

export interface LabelPickerData {
  workspace: string;
  api_url: string;
  labels: string[];
  chart: string[][];
  height: string;
}

export interface GridData extends LabelPickerData {
  queue: string;
  group: string | null;
  model: string;
}

export interface PanelData extends LabelPickerData {
  canvas_key: string;
  item_url: string;
  x_height: number;
  text_bounds: Bounds;
  target_id: string;
}
