// When each case ran, in a lane for each job. A canvas, since a run may have many thousand cases.
/** @import { Case } from "./data.js" */
import { VERDICTS, data } from "./data.js";
import { byId, clean, duration } from "./dom.js";

/** Sizes, in CSS pixels. */
const MARGIN = { left: 60, right: 20, top: 10, bottom: 30 };
const NARROWEST_BAR = 2;

const canvas = /** @type {HTMLCanvasElement} */ (byId("timeline-canvas"));
// Failures are drawn last, so that nothing covers them.
const played = data.cases
  .filter((result) => result.duration_ms > 0 || result.checks || result.verdict === "pass")
  .sort((a, b) => VERDICTS[b.verdict].rank - VERDICTS[a.verdict].rank);
const jobs = [...new Set(played.map(({ job }) => job))].sort((a, b) => a - b);
const laneHeight = jobs.length > 8 ? 14 : 22;
const firstMs = played.reduce((ms, result) => Math.min(ms, result.started_ms), Infinity);
const lastMs = played.reduce((ms, result) => Math.max(ms, result.started_ms + result.duration_ms), firstMs + 1);
let pixelsPerMs = 1;

/**
 * @param {(id: string) => void} onChoose
 * @returns {void}
 */
export function setUpTimeline(onChoose) {
  byId("timeline").hidden = played.length < 2;
  if (played.length < 2) return;
  canvas.style.height = `${MARGIN.top + jobs.length * laneHeight + MARGIN.bottom}px`;
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);

  const slowest = played.reduce((a, b) => (b.duration_ms > a.duration_ms ? b : a));
  /** @param {Case | undefined} result */
  const describe = (result) => {
    const { id, duration_ms, verdict } = result ?? slowest;
    const what = result ? `${id}, ${VERDICTS[verdict].word}` : `Slowest: ${id}`;
    byId("timeline-caption").textContent = clean(`${what}, ${duration(duration_ms)}`);
    canvas.style.cursor = result ? "pointer" : "";
  };
  describe(undefined);
  canvas.addEventListener("pointermove", (event) => describe(caseAt(event)));
  canvas.addEventListener("pointerleave", () => describe(undefined));
  canvas.addEventListener("click", (event) => {
    const result = caseAt(event);
    if (result) onChoose(result.id);
  });
}

/**
 * @param {number} ms
 * @returns {number}
 */
function xOf(ms) {
  return MARGIN.left + (ms - firstMs) * pixelsPerMs;
}

/**
 * @param {Case} result
 * @returns {number}
 */
function barWidth(result) {
  return Math.max(NARROWEST_BAR, result.duration_ms * pixelsPerMs - 1);
}

/**
 * @param {MouseEvent} event
 * @returns {Case | undefined}
 */
function caseAt({ offsetX, offsetY }) {
  const job = jobs[Math.floor((offsetY - MARGIN.top) / laneHeight)];
  return played.findLast((result) => {
    const into = offsetX - xOf(result.started_ms);
    return result.job === job && into >= -1 && into <= barWidth(result) + 1;
  });
}

/** @returns {void} */
function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pen = canvas.getContext("2d");
  if (!pen || width <= MARGIN.left + MARGIN.right) return;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pixelsPerMs = (width - MARGIN.left - MARGIN.right) / (lastMs - firstMs);
  const style = getComputedStyle(canvas);
  const colour = Object.fromEntries(
    ["soft", "line", ...Object.keys(VERDICTS)].map((name) => [name, style.getPropertyValue(`--${name}`)]),
  );
  pen.font = `11px ${style.fontFamily}`;
  pen.textBaseline = "middle";

  pen.fillStyle = colour.soft;
  jobs.forEach((job, lane) => pen.fillText(`job ${job + 1}`, 16, MARGIN.top + (lane + 0.5) * laneHeight));
  pen.textAlign = "center";
  const step = roundStep(90 / pixelsPerMs);
  for (let ms = Math.ceil(firstMs / step) * step; ms <= lastMs; ms += step) {
    pen.fillStyle = colour.line;
    pen.fillRect(Math.round(xOf(ms)), MARGIN.top, 1, jobs.length * laneHeight + 4);
    pen.fillStyle = colour.soft;
    pen.fillText(duration(ms), xOf(ms), height - MARGIN.bottom + 15);
  }

  for (const result of played) {
    const top = MARGIN.top + jobs.indexOf(result.job) * laneHeight;
    pen.fillStyle = colour[result.verdict];
    // A failure stands taller, for those who cannot tell it by its colour.
    const inset = laneHeight * (result.verdict === "fail" ? 0.05 : 0.23);
    pen.fillRect(xOf(result.started_ms), top + inset, barWidth(result), laneHeight - 2 * inset);
  }
}

/**
 * The next round number of milliseconds, from `least` up.
 * @param {number} least
 * @returns {number}
 */
function roundStep(least) {
  const unit = least > 20_000 ? 60_000 : 1;
  const power = unit * 10 ** Math.max(0, Math.floor(Math.log10(least / unit)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
