// The verdict, the plain lists, and the start of everything else.

function showVerdict() {
  const counting = sites.filter(
    ({finding}) => finding && !['known', 'fixed'].includes(finding.change),
  );
  /**
   * The gravest first.
   * @type {[boolean, string, string][]}
   */
  const verdicts = [
    [report.runs.some(({ended}) => ended === 'crash'), 'leak', 'Crashed'],
    [
      report.violations.some(({known}) => !known) ||
        report.runs.some(({ended}) => ended === 'violation'),
      'leak',
      'Misused',
    ],
    [counting.some(({verdict}) => verdict === 'leak'), 'leak', 'Leaking'],
    [report.runs.some(({tooShort}) => tooShort), 'suspect', 'Too short'],
    [counting.length > 0, 'suspect', 'Worth a look'],
    [sites.some(({finding}) => finding?.change === 'known'), 'fixed', 'No worse'],
  ];
  const [, kind, text] = verdicts.find(([applies]) => applies) ?? [true, 'fixed', 'Clean'];
  fill(byId('verdict'), {class: `tag ${kind}`}, [text]);
  document.title = byId('summary').textContent = report.summary;
}

function showFaults() {
  fill(
    byId('warnings'),
    {},
    report.warnings.map((text) => html('li', {}, text)),
  );
  byId('violations').hidden = report.violations.length === 0;
  fill(
    byId('violations'),
    {},
    report.violations.map(({kind, pool, count, known, lines, place}, i) => {
      const title = [
        known ? faint('known: ') : '',
        html('b', {}, kind),
        ` in pool "${pool}", `,
        `${counted(count, 'time')}, at `,
        html('code', {}, report.places[place].where),
      ];
      const entry = html(
        'details',
        {class: 'leak'},
        html('summary', {}, ...title),
        sourceOf(report.places[place]),
        html('pre', {}, lines.join('\n')),
      );
      entry.open = i === 0 && !known;
      return entry;
    }),
  );
}

function showInputs() {
  for (const heading of report.runs.length > 1 ? ['timeline', 'held'] : []) {
    byId(heading).querySelector('h2')?.append(faint(' in the first capture'));
  }
  /** @param {string} thing @param {string[]} heads @param {string[][]} rows */
  const list = (thing, heads, rows) =>
    rows.length > 0 &&
    html('details', {}, html('summary', {}, counted(rows.length, thing)), table(heads, rows));
  fill(byId('inputs'), {}, [
    list(
      'capture',
      ['File', 'Length', 'Ended by'],
      report.runs.map(({path, length, ended}) => [path, length, ended]),
    ),
    list(
      'suppression',
      ['Line', 'Pattern', 'Hid'],
      report.suppressions.map(({place, pattern, findings, bytes}) => [
        place,
        pattern,
        findings ? `${counted(findings, 'finding')}, ${size(bytes)}` : 'nothing',
      ]),
    ),
  ]);
}

byId('theme').onclick = () => {
  const {style} = document.documentElement;
  const prefersDark = matchMedia('(prefers-color-scheme: dark)').matches;
  const dark = style.colorScheme ? style.colorScheme === 'dark' : prefersDark;
  style.colorScheme = dark ? 'light' : 'dark';
};

showVerdict();
showFaults();
const siteList = new SiteList();
showTimeline((period) => siteList.setPeriod(period));
showFlame((site) => siteList.reveal(site));
showInputs();
