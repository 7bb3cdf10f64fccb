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

/** @param {Child[]} children */
const chip = (...children) => html('span', {class: 'chip'}, ...children);

/**
 * A line of the program, which unfolds to its source.
 * @param {string} label @param {Place} place @param {boolean} open @param {Child} [aside]
 */
function frameOf(label, place, open, aside) {
  const title = [
    faint(`${label} `),
    html('code', {}, place.where),
    ' ',
    html('span', {title: place.signature}, place.name),
    aside,
  ];
  if (!place.source) return html('div', {class: 'frame'}, ...title);
  const frame = html('details', {}, html('summary', {class: 'frame'}, ...title), sourceOf(place));
  frame.open = open;
  return frame;
}

/** @param {Site} site */
function framesOf(site) {
  const parting = partingDepth(site);
  // Where there are holders or requests, the line to open is one of theirs.
  const blamed = !site.finding?.holders.length && !site.finding?.requests.length;
  return stackOf(site).map((place, depth) =>
    frameOf(
      depth === 0 ? 'created at' : 'from',
      place,
      blamed && (depth === 0 || depth === Math.max(1, parting)),
      depth > 0 && depth === parting && chip('differs from healthy sites'),
    ),
  );
}

/** @param {Link} link */
const objectsOf = ({objects, created}) =>
  html(
    'div',
    {class: 'objects'},
    html('b', {}, objects),
    faint(' created at '),
    html('code', {}, report.places[created].where),
  );

/** @param {Site} site @param {Holder} holder @param {number} rank */
function holderOf(site, holder, rank) {
  const [place, ...callers] = stackOf(holder);
  const seen = `${holder.stack.slice(1)}` === `${site.stack.slice(1)}`;
  return html(
    'div',
    {class: 'holder'},
    frameOf('held at', place, rank === 0, chip(counted(holder.count, 'ref'))),
    ...(seen ? [] : callers).map((caller) => frameOf('from', caller, false)),
    ...holder.chain.map((link) =>
      html(
        'div',
        {class: 'link'},
        html('div', {class: 'inside'}, faint('inside'), objectsOf(link)),
        link.held !== undefined && frameOf('held at', report.places[link.held], false),
      ),
    ),
  );
}

/** @param {Link[]} loop */
const loopOf = (loop) =>
  loop.length > 0 &&
  html(
    'div',
    {class: 'loop', role: 'group', 'aria-label': 'A loop of references'},
    ...loop.flatMap((link, i) => {
      const {held} = loop[(i + 1) % loop.length];
      const label = i + 1 < loop.length ? 'holds the next at' : 'holds the first at';
      return [objectsOf(link), held !== undefined && frameOf(label, report.places[held], false)];
    }),
  );

/** @param {Site} site @param {Judgement} finding */
const keepersOf = (site, {holders, loop, requests}) => [
  loopOf(loop),
  ...holders.map((holder, rank) => holderOf(site, holder, rank)),
  ...requests.map(({place, count}, rank) =>
    frameOf('asked at', report.places[place], rank === 0, chip(counted(count, 'call'))),
  ),
];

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
        ...(finding?.evidence ?? []).map((name) => chip(name)),
      ),
      html('p', {}, finding ? storyOf(site, finding) : 'Held when play ended, with no finding.'),
      ...framesOf(site),
      ...(finding ? keepersOf(site, finding) : []),
    ),
    html(
      'div',
      {},
      ...picturesOf(site),
      html('p', {class: 'faint'}, 'Fingerprint ', html('code', {}, site.fingerprint)),
    ),
  );
}
