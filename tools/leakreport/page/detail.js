// All that is known of one site.

/** @param {Place} place */
const sourceOf = ({source, line}) =>
  source &&
  html(
    'pre',
    {class: 'source'},
    ...source.map(([at, text]) =>
      html(at === line ? 'mark' : 'span', {'data-line': at}, `${text}\n`),
    ),
  );

/** @param {Site} site */
function framesOf(site) {
  const parting = partingDepth(site);
  return stackOf(site).map((place, depth) => {
    const title = [
      faint(depth === 0 ? 'created at ' : 'from '),
      html('code', {}, place.where),
      ' ',
      html('span', {title: place.signature}, place.name),
      depth > 0 && depth === parting && html('span', {class: 'chip'}, 'differs from healthy sites'),
    ];
    if (!place.source) return html('div', {class: 'frame'}, ...title);
    const frame = html('details', {}, html('summary', {class: 'frame'}, ...title), sourceOf(place));
    frame.open = depth === 0 || depth === Math.max(1, parting);
    return frame;
  });
}

/** @param {Site} site @param {Judgement} finding */
function storyOf(site, {change, previousCount, runs, why}) {
  if (change === 'fixed') return `No longer found. It was: ${why}`;
  const sentences = [why];
  if (previousCount) sentences.push(`There were ${number(previousCount)} before.`);
  if (report.runs.length > 1) {
    const all = counted(report.runs.length, 'run');
    sentences.push(`Found in ${number(runs)} of ${all}; worst in ${runOf(site).path}.`);
  }
  return sentences.join(' ');
}

/** @param {Site} site */
function picturesOf(site) {
  const {finding} = site;
  if (site.verdict === 'fixed') return [];
  const caption = finding
    ? `Since ${moment(runOf(site), finding.since)}, up to ${number(site.count)}`
    : `Live objects, up to ${number(Math.max(...(site.held?.live ?? [0])))}`;
  return [
    html(
      'figure',
      {id: 'curve'},
      html('figcaption', {}, caption, faint(finding?.rate)),
      curveOf(site),
      timeAxis(runOf(site), 5),
    ),
    finding && ageChart(site, finding),
    finding &&
      table(
        ['Such as', 'Age', 'Unused for'],
        finding.examples.map(({label, age, idle}) => [label || 'the oldest', age, idle]),
      ),
  ];
}

/** @param {Site} [site] */
function showDetail(site) {
  byId('detail').hidden = !site;
  if (!site) return;
  const {finding} = site;
  const held = `${number(site.count)} in pool "${site.pool}", ${size(site.bytes)}`;
  byId('detail').className = site.verdict;
  byId('detail').replaceChildren(
    html(
      'div',
      {},
      html(
        'h3',
        {},
        tagOf(site),
        finding?.headline ?? held,
        ...(finding?.evidence ?? []).map((name) => html('span', {class: 'chip'}, name)),
      ),
      html('p', {}, finding ? storyOf(site, finding) : 'Held when play ended, with no finding.'),
      ...framesOf(site),
    ),
    html(
      'div',
      {},
      ...picturesOf(site),
      html('p', {class: 'faint'}, 'Fingerprint ', html('code', {}, site.fingerprint)),
    ),
  );
}
