// The charts. They stretch to their boxes, so their labels are ordinary elements beside them.

/**
 * Filled curves that start from nothing, each in front of the one before.
 * @param {{kind: string, values: number[]}[]} curves
 * @param {number} width in values; less than their number if the last covers less time
 * @param {string} label
 */
function areaChart(curves, width, label) {
  const top = Math.max(1, ...curves.flatMap((curve) => curve.values));
  const paths = curves
    .filter((curve) => curve.values.some(Boolean))
    .map(({kind, values}) => {
      const steps = values.map((value, i) => `V${(100 - (96 * value) / top).toFixed(1)}H${i + 1}`);
      return svg('path', {class: kind, d: `M0 100${steps.join('')}V100Z`});
    });
  const box = {viewBox: `0 0 ${width} 100`, preserveAspectRatio: 'none'};
  return svg('svg', {...box, class: 'area', role: 'img', 'aria-label': label}, ...paths);
}

/** @param {{kind: string, values: number[]}[]} curves @param {string} label */
const timelineChart = (curves, label) =>
  areaChart(curves, Math.max(1, report.runs[0].ticks) / report.spanTicks, label);

/**
 * A finding's own objects over its run, or else all that the site had.
 * @param {Site} site
 */
function curveOf(site) {
  const {verdict: kind, finding, held} = site;
  const label = 'Objects over time';
  if (finding) return areaChart([{kind, values: finding.curve}], finding.curve.length, label);
  return timelineChart([{kind, values: held?.live ?? []}], label);
}

/**
 * Labels at round times along a run.
 * @param {Run} run @param {number} most
 */
function timeAxis(run, most) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(1, run.ticks / most)));
  const step = decade * ([1, 2, 5].find((times) => times * decade * most >= run.ticks) ?? 10);
  const axis = html('div', {class: 'axis'});
  for (let tick = 0; tick < run.ticks * (1 - 0.5 / most); tick += step) {
    const text = tick && !run.secondsPerTick ? number(tick) : moment(run, tick);
    axis.append(html('span', {style: `left:${percent(tick / run.ticks)}`}, text));
  }
  return axis;
}

/**
 * The ages of a finding's objects above a line, and the lifetimes of their dead siblings below it.
 * Each half has its own scale, since the dead are often thousands of times as many.
 * @param {Site} site @param {Judgement} finding
 */
function ageChart(site, {ages, lifetimes}) {
  const run = runOf(site);
  const deaths = sum(lifetimes);
  const buckets = Math.max(ages.length, lifetimes.length);
  /** @param {number[]} counts @param {string} kind @param {string} verb */
  const bars = (counts, kind, verb) => {
    const top = Math.max(1, ...counts);
    return html(
      'div',
      {class: `bars ${kind}`},
      ...Array.from({length: buckets}, (_, i) => {
        if (!counts[i]) return html('i');
        return html('i', {
          style: `height:max(2px,${percent(counts[i] / top)})`,
          title: `${number(counts[i])} ${verb} at least ${duration(run, report.buckets[i])}`,
        });
      }),
    );
  };
  const axis = html('div', {class: 'axis'});
  const step = 2 * Math.ceil(buckets / 10);
  for (let i = 0; i < buckets * 0.87; i += step) {
    const text =
      i && !run.secondsPerTick ? number(report.buckets[i]) : duration(run, report.buckets[i]);
    axis.append(html('span', {style: `left:${percent(i / buckets)}`}, text));
  }
  return html(
    'figure',
    {id: 'ages'},
    html(
      'figcaption',
      {},
      html('span', {class: `key ${site.verdict}`}, `Ages of these ${number(sum(ages))}`),
      html(
        'span',
        {class: 'key other'},
        deaths ? `Lifetimes of ${number(deaths)} that died` : 'None from here has died',
      ),
    ),
    bars(ages, site.verdict, 'have lived'),
    deaths > 0 && bars(lifetimes, 'other', 'died after'),
    axis,
  );
}
