// The page of the Flow preview: theme, pan and zoom.

import { content, editor, element, start } from "./page";

interface Camera {
  x: number;
  y: number;
  scale: number;
}

interface State {
  subject?: string;
  /** Absent until the user pans or zooms; till then the picture follows the panel's size. */
  camera?: Camera;
}

const MARGIN = 12;
const STEP = 1.25;
const [MIN_SCALE, MAX_SCALE] = [0.05, 4];
// Scrolling may lift the end of the picture above the buttons.
const BELOW = 48;
const DRAG_THRESHOLD = 4;
const ARROW_DISTANCE = 40;

// The editor discards a hidden page, and hands its state to the next one.
let state = (editor.getState() ?? {}) as State;

function picture(): SVGSVGElement | null {
  return content.querySelector("svg");
}

function size(scale: number): { width: number; height: number } {
  const svg = picture();
  const [width, height] = [svg?.width.baseVal.value ?? 1, svg?.height.baseVal.value ?? 1];
  return { width: width * scale, height: height * scale };
}

function centred(scale: number): Camera {
  return { x: Math.max(0, Math.round((content.clientWidth - size(scale).width) / 2)), y: 0, scale };
}

/** The server lays the picture out for the panel's width. Below its narrowest layout, it shrinks. */
function camera(): Camera {
  return state.camera ?? centred(Math.min(1, content.clientWidth / size(1).width));
}

/** Keeps the user's place in a picture or a panel whose size has changed. */
function settle(): void {
  if (state.camera) {
    const { x, y, scale } = state.camera;
    const { width, height } = size(scale);
    const lowest = Math.min(0, content.clientHeight - height - BELOW);
    const across = width <= content.clientWidth ? centred(scale).x : x;
    if (picture()) move({ x: across, y: Math.max(y, lowest), scale });
  }
  draw();
}

function draw(): void {
  const svg = picture();
  if (!svg) return;
  const { x, y, scale } = camera();
  svg.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  const light = document.body.matches(".vscode-light, .vscode-high-contrast-light");
  svg.classList.toggle("light", light);
  svg.classList.toggle("dark", !light);
}

function move(to: Camera): void {
  state = editor.setState({ ...state, camera: to });
  draw();
}

function pan(right: number, down: number): void {
  const { x, y, scale } = camera();
  move({ x: x + right, y: y + down, scale });
}

/** As `pan`, but it stops at the picture's edges. */
function scroll(right: number, down: number): void {
  const { x, y, scale } = camera();
  const { width, height } = size(scale);
  const limited = (at: number, by: number, spare: number) =>
    Math.max(Math.min(at, spare), Math.min(Math.max(at, 0), at + by));
  move({
    x: limited(x, right, content.clientWidth - width),
    y: limited(y, down, content.clientHeight - height - BELOW),
    scale,
  });
}

function fit(): void {
  const { width, height } = size(1);
  const scale = Math.min(1, content.clientWidth / width, content.clientHeight / height);
  move(centred(Math.max(MIN_SCALE, scale)));
}

/** Zooms while the given point stays where it is. */
function zoom(factor: number, atX = content.clientWidth / 2, atY = content.clientHeight / 2): void {
  const from = camera();
  const scale = Math.min(MAX_SCALE, Math.max(MIN_SCALE, from.scale * factor));
  const ratio = scale / from.scale;
  move({ x: atX - (atX - from.x) * ratio, y: atY - (atY - from.y) * ratio, scale });
}

const zoomIn = () => zoom(STEP);
const zoomOut = () => zoom(1 / STEP);

const KEYS: Partial<Record<string, () => void>> = {
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  "0": fit,
  ArrowLeft: () => scroll(ARROW_DISTANCE, 0),
  ArrowRight: () => scroll(-ARROW_DISTANCE, 0),
  ArrowUp: () => scroll(0, ARROW_DISTANCE),
  ArrowDown: () => scroll(0, -ARROW_DISTANCE),
};

function drag(down: PointerEvent): void {
  if (down.button !== 0) return;
  const from = camera();
  const ended = new AbortController();
  const options = { signal: ended.signal };
  function follow(event: PointerEvent): void {
    const [right, lower] = [event.clientX - down.clientX, event.clientY - down.clientY];
    const dragging = content.hasPointerCapture(down.pointerId);
    if (!dragging && Math.hypot(right, lower) < DRAG_THRESHOLD) return;
    // Capture also redirects the closing click, so a drag never opens the source.
    content.setPointerCapture(down.pointerId);
    move({ ...from, x: from.x + right, y: from.y + lower });
  }
  window.addEventListener("pointermove", follow, options);
  window.addEventListener("pointerup", () => ended.abort(), options);
  window.addEventListener("pointercancel", () => ended.abort(), options);
}

function wheel(event: WheelEvent): void {
  event.preventDefault();
  // A pinch arrives as the wheel with Ctrl.
  if (event.ctrlKey || event.metaKey) {
    const factor = STEP ** Math.max(-1, Math.min(1, -event.deltaY / 25));
    zoom(factor, event.clientX, event.clientY - content.offsetTop);
  } else if (event.shiftKey) scroll(-event.deltaY - event.deltaX, 0);
  else scroll(-event.deltaX, -event.deltaY);
}

/** Brings a part that the Tab key reached into sight. */
function showFocused({ target }: FocusEvent): void {
  if (!(target instanceof Element) || !target.matches(":focus-visible")) return;
  const { left, right, top, bottom } = target.getBoundingClientRect();
  const shift = (near: number, far: number, size: number) =>
    near < 0 ? MARGIN - near : far > size ? size - MARGIN - far : 0;
  const { clientWidth, clientHeight, offsetTop } = content;
  pan(shift(left, right, clientWidth), shift(top - offsetTop, bottom - offsetTop, clientHeight));
}

element("zoom-in").addEventListener("click", zoomIn);
element("zoom-out").addEventListener("click", zoomOut);
element("fit").addEventListener("click", fit);
content.addEventListener("pointerdown", drag);
content.addEventListener("wheel", wheel, { passive: false });
content.addEventListener("focusin", showFocused);
window.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) KEYS[event.key]?.();
});
new ResizeObserver(settle).observe(content);
new MutationObserver(draw).observe(document.body, { attributeFilter: ["class"] });

start((subject) => {
  if (subject !== state.subject) state = editor.setState({ subject });
  settle();
});
