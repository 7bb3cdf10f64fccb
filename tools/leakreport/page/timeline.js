// Live objects by pool, with scopes and marks, and the choice of a period.

const POOLS_AT_FIRST = 5;
const SCOPE_LANES = 4;
// As shares of the chart's width:
const NARROWEST_SCOPE = 0.002;
const LETTER = 0.0065;

/** @param {number} tick */
const shareOfRun = (tick) => tick / Math.max(1, report.runs[0].ticks);

/** Each pool's curves, with the worst pool first. A curve includes those in front of it. */
function poolCurves() {
  const pools = [
    ...groupBy(
      sites.filter((site) => site.held),
      (site) => site.pool,
    ),
  ];
  return pools
    .map(([name, members]) => {
      const total = new Array(report.spans).fill(0);
      const curves = ['leak', 'suspect', 'other'].map((kind) => {
        const own = members.filter((site) => site.verdict === kind);
        for (const site of own) site.held?.live.forEach((count, span) => (total[span] += count));
        return {kind, values: own.length ? [...total] : []};
      });
      const rank = curves.findIndex((curve) => curve.values.length);
      return {name, total, rank, peak: Math.max(...total), curves: curves.reverse()};
    })
    .filter(({peak}) => peak > 0)
    .sort((a, b) => a.rank - b.rank || b.peak - a.peak);
}

/** @param {Child} label @param {Element} content */
const lane = (label, content) => html('div', {class: 'lane'}, html('div', {}, label), content);

/** Overlapping scopes go one under another; one that finds no room is counted, but not drawn. */
function scopeLanes() {
  /** @type {{free: number, covered: number, strip: HTMLElement}[]} */
  const lanes = [];
  let drawn = 0;
  for (const {name, from, to} of [...report.scopes].sort((a, b) => a.from - b.from)) {
    const left = shareOfRun(from);
    const right = Math.max(shareOfRun(to), left + NARROWEST_SCOPE);
    if (lanes.length < SCOPE_LANES && lanes.every(({free}) => free > from)) {
      lanes.push({free: 0, covered: 0, strip: html('div', {class: 'strip'})});
    }
    const room = lanes.find(({free}) => free <= from);
    if (!room || right < room.covered) continue;
    room.free = to;
    room.covered = right + NARROWEST_SCOPE;
    const title = `${name}: ${moment(report.runs[0], from)} to ${moment(report.runs[0], to)}`;
    const style = `left:${percent(left)};width:${percent(right - left)}`;
    const fits = right - left > LETTER * Math.min(name.length, 8);
    room.strip.append(html('span', {class: 'scope', style, title}, fits && name));
    ++drawn;
  }
  const all = report.scopes.length;
  const label = drawn < all ? `${number(drawn)} of ${counted(all, 'scope')}` : 'scopes';
  return lanes.map(({strip}, i) => lane(i === 0 && faint(label), strip));
}

/** Every mark has a tick, and a name if the last name left room. */
function markLane() {
  const strip = html('div', {class: 'strip'});
  let free = 0;
  for (const {name, at} of report.marks) {
    const left = shareOfRun(at);
    const named = left >= free;
    if (named) free = left + LETTER * (3 + Math.min(name.length, 24));
    const title = `${name}: ${moment(report.runs[0], at)}`;
    strip.append(
      html(
        'span',
        {class: 'mark', style: `left:${percent(left)}`, title},
        named && html('span', {}, name),
      ),
    );
  }
  return lane(faint('marks'), strip);
}

/**
 * "frame 1,024, after "boss", in level"
 * @param {number} tick
 */
function describeMoment(tick) {
  const mark = report.marks.filter(({at}) => at <= tick).pop();
  const scope = report.scopes.filter(({from, to}) => from <= tick && tick < to).pop();
  return (
    moment(report.runs[0], tick) +
    (mark ? `, after “${mark.name}”` : '') +
    (scope ? `, in “${scope.name}”` : '')
  );
}

/**
 * The boundary between spans that is nearest to the pointer.
 * @param {PointerEvent} event
 */
function boundaryAt(event) {
  const {left, width} = byId('plot').getBoundingClientRect();
  const share = (event.clientX - left) / width;
  if (share >= 0.995) return report.spans; // the last span may be too short to aim at
  return Math.max(0, Math.round((share * report.runs[0].ticks) / report.spanTicks));
}

/**
 * Dragging and the sliders are two ways to one choice.
 * @param {(period?: Period) => void} chosen
 */
function offerPeriod(chosen) {
  const sliders = [control('from'), control('to')];
  /** @param {number} a @param {number} b */
  const choose = (a, b) => {
    const [from, to] = [Math.min(a, b), Math.max(a, b)];
    const [left, right] = [shareOfRun(startOf(from)), shareOfRun(startOf(to))];
    byId('brush').hidden = byId('clear').hidden = from === to;
    byId('brush').style.cssText = `left:${percent(left)};width:${percent(right - left)}`;
    chosen(from === to ? undefined : {from, to});
  };
  /** @param {number[]} boundaries */
  const slideTo = (...boundaries) =>
    sliders.forEach((slider, i) => {
      slider.value = `${boundaries[i]}`;
      slider.setAttribute('aria-valuetext', describeMoment(startOf(boundaries[i])));
    });
  const clear = () => {
    slideTo(0, report.spans);
    choose(0, 0);
  };
  for (const slider of sliders) {
    slider.setAttribute('max', `${report.spans}`);
    slider.oninput = () => {
      const [a, b] = sliders.map(({value}) => Number(value));
      slideTo(a, b);
      choose(a, b);
    };
  }
  slideTo(0, report.spans);
  byId('clear').onclick = clear;
  addEventListener('keydown', (event) => event.key === 'Escape' && clear());

  const lanes = byId('lanes');
  lanes.onpointerdown = (down) => {
    if (down.button !== 0) return;
    const anchor = boundaryAt(down);
    let reached = anchor;
    lanes.setPointerCapture(down.pointerId);
    lanes.onpointermove = (move) => {
      if (reached === boundaryAt(move)) return;
      reached = boundaryAt(move);
      slideTo(Math.min(anchor, reached), Math.max(anchor, reached));
      choose(anchor, reached);
    };
    lanes.onpointerup = lanes.onpointercancel = () => {
      lanes.onpointermove = lanes.onpointerup = lanes.onpointercancel = null;
      if (reached === anchor) clear();
    };
  };
}

/** @param {(period?: Period) => void} chosen */
function showTimeline(chosen) {
  const pools = poolCurves().map((pool) => ({...pool, reading: faint()}));
  byId('timeline').hidden = pools.length === 0;
  /** @param {number} count */
  const draw = (count) =>
    byId('lanes').replaceChildren(
      fill(html('div'), {}, [
        ...pools
          .slice(0, count)
          .map(({name, curves, reading}) =>
            lane(
              html('div', {class: 'pool', title: name}, html('b', {}, name), reading),
              timelineChart(curves, `Live objects in ${name}`),
            ),
          ),
        ...scopeLanes(),
        report.marks.length > 0 && markLane(),
        lane('', timeAxis(report.runs[0], 10)),
      ]),
      byId('plot'),
    );
  /** @param {number} [boundary] under the pointer */
  const read = (boundary) => {
    for (const {total, peak, reading} of pools) {
      reading.textContent =
        boundary === undefined ? `up to ${number(peak)}` : number(total[Math.max(0, boundary - 1)]);
    }
    byId('moment').textContent = boundary === undefined ? '' : describeMoment(startOf(boundary));
  };
  draw(POOLS_AT_FIRST);
  read();
  byId('lanes').addEventListener('pointermove', (event) => read(boundaryAt(event)));
  byId('lanes').onpointerleave = () => read();

  const all = byId('all-pools');
  all.hidden = pools.length <= POOLS_AT_FIRST;
  all.textContent = `Show all ${counted(pools.length, 'pool')}`;
  all.onclick = () => {
    all.hidden = true;
    draw(pools.length);
  };
  offerPeriod(chosen);
}
