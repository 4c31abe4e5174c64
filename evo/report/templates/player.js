// Plays the recorded clips, and keeps the charts' cursors on its clock and its generation.
const byId = (id) => document.getElementById(id);
const { clips, choices, slid } = JSON.parse(byId("motion-data").textContent);
const champion = choices[slid - 1];
const SHORTEST_PLAY = 2; // s; a quicker motion starts in slow motion
const HOLD = 600; // ms on the last frame
const SAVED = `player ${location.pathname}`;
let choice, clip, paths, time, speed, isPlaying, lastTick, heldUntil;

function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function addPath(attributes) {
  const path = document.createElementNS(byId("stage").namespaceURI, "path");
  for (const [name, value] of Object.entries(attributes)) path.setAttribute(name, value);
  return byId("stage").appendChild(path);
}

function choose(chosen) {
  [choice, clip] = [chosen, clips[chosen.clip]];
  byId("stage").replaceChildren();
  byId("stage").setAttribute("viewBox", clip.view.join(" "));
  paths = clip.shapes.map((shape) => addPath({ class: shape.look, "stroke-width": shape.width }));
  for (const { look, trail } of clip.shapes) if (trail) addPath({ class: `trail ${look}`, d: `M${trail.join(" ")}` });

  byId("caption").textContent = choice.caption;
  byId("origin").textContent = choice.origin ?? "";
  byId("scores").replaceChildren(
    ...choice.scores.map(([name, value]) => create("div", {}, create("dt", {}, name), create("dd", {}, value))),
  );
  Object.assign(byId("time"), { min: clip.time[0], max: clip.time.at(-1) });
  Object.assign(byId("generation"), { value: Math.min(choices.indexOf(choice), slid - 1), ariaValueText: choice.caption });
  document.body.classList.toggle("elsewhere", choice !== champion);
  for (const chart of charts) {
    if (chart.chooses === "generation") chart.rest(choice.generation);
    if (chart.chooses === "member") chart.rest(chart.places[0][choice.member]);
  }
  seek(isPlaying ? clip.time[0] : time);
}

function seek(wanted) {
  time = Math.min(Math.max(wanted, clip.time[0]), clip.time.at(-1));
  const frame = clip.time.findLastIndex((t) => t <= time);
  const next = Math.min(frame + 1, clip.time.length - 1);
  const share = (time - clip.time[frame]) / (clip.time[next] - clip.time[frame]) || 0;
  const between = (a, b) => a + (b - a) * share;
  const leap = Math.max(...clip.view.slice(2)) / 2;
  clip.shapes.forEach(({ look, frames, stamp, level }, i) => {
    const [from, to] = [frame, next].map((n) => frames[n] ?? frames[0]);
    // A polygon's corners may swap places between frames, and a floor mark may wrap around.
    const isSmooth = !look.startsWith("polygon");
    const at = from.map((a, k) => (isSmooth && Math.abs(to[k] - a) < leap ? between(a, to[k]) : a));
    const pairs = at.map((v, k) => (k % 2 ? ` ${v}${stamp}` : `${!k || stamp ? "M" : " "}${v}`));
    paths[i].setAttribute("d", pairs.join(""));
    if (level) paths[i].style.setProperty("--level", between(level[frame], level[next]));
  });
  byId("clock").textContent = `${time.toFixed(3)} s`;
  byId("time").value = time;
  for (const chart of charts) {
    if (chart.clock) chart.rest(choice === champion ? chart.clock[0] * time + chart.clock[1] : null, isPlaying);
  }
}

function play(on) {
  if (on && !isPlaying) requestAnimationFrame(tick);
  [isPlaying, lastTick, heldUntil] = [on, performance.now(), 0];
  byId("play").textContent = on ? "Pause" : "Play";
}

function tick() {
  if (!isPlaying) return;
  const now = performance.now();
  if (time < clip.time.at(-1)) {
    seek(time + (speed * (now - lastTick)) / 1000);
    heldUntil = now + HOLD;
  } else if (now > heldUntil) seek(clip.time[0]);
  lastTick = now;
  requestAnimationFrame(tick);
}

function pauseAt(wanted) {
  play(false);
  seek(wanted);
}

const back = () => pauseAt(clip.time.findLast((t) => t < time) ?? time);
const forward = () => pauseAt(clip.time.find((t) => t > time) ?? time);
const toggle = () => play(!isPlaying);

function chooseNearest(key, wanted) {
  const offered = choices.filter((own) => own !== champion && key in own);
  if (offered.length) choose(offered[nearest(offered.map((own) => own[key]), wanted)]);
}

for (const [id, action] of Object.entries({ play: toggle, back, forward, stage: toggle })) {
  byId(id).addEventListener("click", action);
}
byId("time").addEventListener("input", ({ target }) => pauseAt(+target.value));
byId("generation").addEventListener("input", ({ target }) => choose(choices[target.value]));
byId("speed").addEventListener("input", ({ target }) => (speed = +target.value));
byId("screen").addEventListener("keydown", (event) => {
  const [Home, End] = [-Infinity, Infinity].map((end) => () => pauseAt(end));
  const action = { " ": toggle, ArrowLeft: back, ArrowRight: forward, Home, End }[event.key];
  const isTaken = event.target.matches(event.key === " " ? "button, select" : "select");
  if (!action || isTaken || event.altKey) return;
  event.preventDefault();
  action();
});
for (const button of document.querySelectorAll("[data-plays]")) {
  const chosen = choices.find((own) => own.id === button.dataset.plays);
  button.hidden = !chosen;
  button.addEventListener("click", () => {
    play(true);
    choose(chosen);
    byId("screen").scrollIntoView({ block: "nearest" });
  });
}
for (const chart of charts) {
  chart.onPick = (x) => {
    if (chart.chooses === "generation") chooseNearest("generation", x);
    if (chart.chooses === "member") chooseNearest("member", nearest(chart.places[0], x));
    if (!chart.clock) return;
    if (choice !== champion) choose(champion);
    pauseAt((x - chart.clock[1]) / chart.clock[0]);
  };
}

// What was playing outlasts a reload, and going away and coming back.
addEventListener("pagehide", () => (sessionStorage[SAVED] = JSON.stringify({ id: choice.id, time, speed, isPlaying })));
const saved = JSON.parse(sessionStorage[SAVED] ?? "{}");
const length = clips[champion.clip].time.at(-1) - clips[champion.clip].time[0];
speed = byId("speed").value = saved.speed ?? [1, 0.5, 0.25].find((own) => length / own >= SHORTEST_PLAY) ?? 0.25;
time = saved.time ?? 0;
choose(choices.find((own) => own.id === saved.id) ?? champion);
play(saved.isPlaying ?? !matchMedia("(prefers-reduced-motion: reduce)").matches);
