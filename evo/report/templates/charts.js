// Reads out a chart's values under the pointer, the arrow keys, or the player's clock.
const figure = (value) =>
  value == null ? "-" : Math.abs(value) < 1e4 ? `${+value.toPrecision(4)}` : Math.round(value).toLocaleString("en");

function nearest(values, wanted) {
  const gap = (i) => Math.abs((values[i] ?? Infinity) - wanted);
  return values.reduce((best, _, i) => (gap(i) < gap(best) ? i : best), 0);
}

class Chart {
  resting = null; // where the cursor stays while nothing points at the chart
  onPick = () => {};

  constructor(element) {
    Object.assign(this, JSON.parse(element.dataset.chart));
    this.area = element.querySelector(".area");
    this.cursor = element.querySelector(".cursor");
    [this.place, ...this.readouts] = element.querySelectorAll("b");
    new IntersectionObserver((changes) => {
      this.isVisible = changes.at(-1).isIntersecting;
      this.show(this.resting);
    }).observe(element);
    if (!this.series.length) return;
    const point = (event) => {
      this.isPointedAt = true;
      const x = this.under(event);
      if (event.buttons || event.type === "pointerup") this.pick(x);
      this.show(x);
    };
    // A touch picks once it moves or lifts, and so not when it only scrolls the page.
    for (const kind of ["pointermove", "pointerup"]) this.area.addEventListener(kind, point);
    this.area.addEventListener("pointerleave", () => {
      this.isPointedAt = false;
      this.show(this.resting);
    });
    element.addEventListener("keydown", (event) => this.press(event));
  }

  under(event) {
    const { left, width } = this.area.getBoundingClientRect();
    const share = Math.min(Math.max((event.clientX - left) / width, 0), 1);
    const x = this.range[0] + share * (this.range[1] - this.range[0]);
    return this.places.map((own) => own[nearest(own, x)]).reduce((a, b) => (Math.abs(b - x) < Math.abs(a - x) ? b : a));
  }

  press(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    const places = this.places[0].toSorted((a, b) => a - b);
    const next = this.resting == null ? 0 : nearest(places, this.resting) + step;
    const x = places[next] ?? this.resting;
    this.pick(x);
    this.rest(x);
  }

  pick(x) {
    this.rest(x);
    this.onPick(x);
  }

  rest(x, isFleeting = false) {
    this.resting = x;
    if ((this.isVisible || !isFleeting) && !this.isPointedAt) this.show(x);
  }

  show(x) {
    const share = (x - this.range[0]) / (this.range[1] - this.range[0]);
    const isOn = x != null && share > -1e-3 && share < 1.001;
    const found = this.places.map((own) => nearest(own, x));
    this.cursor.hidden = !isOn;
    this.cursor.style.left = `${100 * share}%`;
    this.place.textContent = isOn ? (this.names[x] ?? figure(x)) : "";
    this.series.forEach(({ places, values }, i) => {
      const [value, low, high] = values.map((row) => row[found[places]]);
      const band = low == null ? "" : ` (${figure(low)} to ${figure(high)})`;
      const ends = [this.places[places][0], this.places[places].at(-1)];
      const isPast = this.places.length > 1 && (x < Math.min(...ends) || x > Math.max(...ends));
      this.readouts[i].textContent = isOn ? (isPast ? "-" : figure(value) + band) : "";
    });
  }
}

const charts = [...document.querySelectorAll("[data-chart]")].map((element) => new Chart(element));
