// A video player with a timeline bar and a list of slides. Clicking either seeks to that slide.

/** @import { MountArguments } from "./types.js" */

import { createButton, createElement, queryElement, setText } from "./dom.js";

/** @typedef {{start: number, end: number, deck?: string, page?: string, url?: string}} Span In seconds. */
/** @typedef {{url: string, spans: Span[], seekRequest: [id: string, spanIndex: number] | null}} PlayerData */

// A span's start is accurate to an eighth of a second, so seeking goes slightly past it.
const SEEK_MARGIN_SECONDS = 0.2;

/** @type {WeakMap<Element, Player>} */
const players = new WeakMap();

/** @param {MountArguments<PlayerData>} mountArguments */
export function mount({ parentElement, data }) {
  const root = queryElement(parentElement, ".player");
  const player = players.get(root) ?? new Player(root);
  players.set(root, player);
  player.update(data);
}

class Player {
  url = "";
  seconds = 0;
  isPlayable = true;
  /** @type {Span[]} */
  spans = [];
  /** @type {{segment: HTMLElement, tile: HTMLElement | null}[]} One entry for each span. */
  controls = [];
  /** @type {number | null} */
  currentIndex = null;
  /** @type {string | undefined} */
  lastRequestId;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.video = queryElement(root, "video", HTMLVideoElement);
    this.still = queryElement(root, ".still", HTMLImageElement);
    this.notice = queryElement(root, ".notice");
    this.slideList = queryElement(root, ".slides");
    this.bar = queryElement(root, ".bar");
    this.caption = queryElement(root, ".now");
    this.video.ontimeupdate = () => this.isPlayable && this.showPosition(this.video.currentTime);
    this.video.onerror = () => this.setPlayable(false);
    // With a supported audio codec and an unsupported video codec, browsers play the audio without an error.
    this.video.onloadedmetadata = () => this.video.videoWidth || this.setPlayable(false);
  }

  /** @param {PlayerData} data */
  update({ url, spans, seekRequest }) {
    if (url !== this.url) {
      this.url = url;
      this.seconds = 0;
      this.setPlayable(true);
      this.video.src = url;
    }
    if (JSON.stringify(spans) !== JSON.stringify(this.spans)) this.renderSpans(spans);
    this.showPosition(this.seconds);
    if (seekRequest && seekRequest[0] !== this.lastRequestId) this.seekToSpan(spans[seekRequest[1]]);
    this.lastRequestId = seekRequest?.[0];
  }

  /** @param {Span[]} spans */
  renderSpans(spans) {
    this.spans = spans;
    this.currentIndex = null;
    this.controls = spans.map((span) => {
      const time = formatTime(span.start);
      const properties = { title: `${time} · ${formatSlide(span)}`, onclick: () => this.seekToSpan(span) };
      const segment = createButton({ ...properties, className: span.url ? "" : "none", tabIndex: -1 });
      segment.style.flexGrow = String(span.end - span.start);
      if (!span.url) return { segment, tile: null };
      const image = createElement("img", { loading: "lazy", src: span.url, alt: "" });
      const label = createElement("span", {}, createElement("b", {}, time), createElement("small", {}, span.page));
      return { segment, tile: createButton(properties, image, label) };
    });
    this.bar.replaceChildren(...this.controls.map(({ segment }) => segment));
    this.slideList.replaceChildren(...this.controls.flatMap(({ tile }) => tile ?? []));
  }

  /** @param {boolean} isPlayable If false, stills from the server replace the video. */
  setPlayable(isPlayable) {
    this.isPlayable = isPlayable;
    this.video.hidden = !isPlayable;
    this.still.hidden = this.notice.hidden = isPlayable;
    if (!isPlayable) this.seekToTime(this.seconds);
  }

  /** @param {Span} span */
  seekToSpan(span) {
    this.seekToTime(span.start + Math.min(SEEK_MARGIN_SECONDS, (span.end - span.start) / 2));
  }

  /** @param {number} seconds */
  seekToTime(seconds) {
    if (this.isPlayable) this.video.currentTime = seconds;
    else this.still.src = `${this.url}/${Math.round(seconds * 1000)}`;
    this.showPosition(seconds);
  }

  /** @param {number} seconds */
  showPosition(seconds) {
    this.seconds = seconds;
    this.bar.style.setProperty("--played", `${(100 * seconds) / (this.spans.at(-1)?.end ?? Infinity)}%`);
    const currentIndex = this.spans.findLastIndex((span) => span.start <= seconds);
    if (currentIndex === this.currentIndex) return;
    this.currentIndex = currentIndex;
    setText(this.caption, currentIndex < 0 ? "" : formatSlide(this.spans[currentIndex]));
    this.controls.forEach(({ segment, tile }, index) => {
      for (const control of tile ? [segment, tile] : [segment]) control.ariaCurrent = String(index === currentIndex);
    });
    const tile = this.controls[currentIndex]?.tile;
    if (tile && !this.slideList.matches(":hover")) {
      this.slideList.scrollTo({ top: tile.offsetTop - this.slideList.clientHeight / 3, behavior: "smooth" });
    }
  }
}

/** @param {Span} span */
function formatSlide(span) {
  return span.url ? `${span.deck}, ${span.page}` : "None of the slides";
}

/** @param {number} seconds */
function formatTime(seconds) {
  const clockTime = new Date(seconds * 1000).toISOString().slice(11, 19);
  return clockTime.replace(/^(00:)?0?/, "");
}
