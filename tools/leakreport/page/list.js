// The table of sites: sorting, filtering, and what grew in a period.

const ROWS_AT_ONCE = 50;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(site: Site) => Child} cell
 * @property {(site: Site) => number | string} [key] rising in the order that a first click gives
 * @property {boolean} [numeric]
 */

/** @param {Site} site @param {Period} period */
function growthOf(site, {from, to}) {
  const live = site.held?.live ?? [];
  return (live[to - 1] ?? 0) - (live[from - 1] ?? 0);
}

/** @param {Site} site */
function createdAt(site) {
  const stack = stackOf(site);
  const [place, caller] = [stack[0], stack[Math.max(1, partingDepth(site))]];
  return html(
    'span',
    {title: place.where},
    html('code', {}, shortWhere(place)),
    ` ${place.name}`,
    caller && faint(' from ', html('code', {}, shortWhere(caller)), ` ${caller.name}`),
  );
}

/** @param {Period} [period] @returns {Column[]} */
function columnsFor(period) {
  /** @param {Site} site */
  const since = (site) => (site.verdict === 'fixed' ? undefined : site.finding?.since);
  /** @type {Column[]} */
  const columns = [
    {
      title: 'Verdict',
      cell: tagOf,
      key: (site) => ['leak', 'suspect', 'fixed', 'other'].indexOf(site.verdict),
    },
    {title: 'Pool', cell: (site) => site.pool, key: (site) => site.pool},
    {
      title: 'Created at',
      cell: createdAt,
      key: (site) => shortWhere(stackOf(site)[0]).replace(/\d+$/, (line) => line.padStart(9)),
    },
    {
      title: 'Objects',
      numeric: true,
      cell: (site) => number(site.count),
      key: (site) => -site.count,
    },
    {title: 'Size', numeric: true, cell: (site) => size(site.bytes), key: (site) => -site.bytes},
    {
      title: 'Since',
      numeric: true,
      key: (site) => since(site) ?? Infinity,
      cell: (site) => since(site) !== undefined && moment(runOf(site), since(site) ?? 0),
    },
    {title: 'Over time', cell: curveOf},
  ];
  if (report.runs.length > 1) {
    columns.push({
      title: 'Runs',
      numeric: true,
      key: (site) => -(site.finding?.runs ?? 0),
      cell: ({finding, verdict}) =>
        finding &&
        verdict !== 'fixed' &&
        `${number(finding.runs)} of ${number(report.runs.length)}`,
    });
  }
  if (period) {
    columns.push({
      title: 'Grew by',
      numeric: true,
      key: (site) => -growthOf(site, period),
      cell: (site) => html('b', {}, `+${number(growthOf(site, period))}`),
    });
  }
  return columns;
}

class SiteList {
  /** @type {Period | undefined} */
  period;
  /** The column's title, or none for the report's own order. */
  order = {title: '', reversed: false};
  /** @type {Site[]} */
  matches = [];
  /** @type {Site | undefined} */
  chosen;
  /**
   * What the filter looks through, made when first needed.
   * @type {string[] | undefined}
   */
  texts;

  constructor() {
    control('filter').oninput = control('kind').oninput = () => this.update();
    byId('more').onclick = () => this.choose(this.addRows(), true);
    byId('rows').onkeydown = (event) => {
      const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
      if (event.key === 'Enter') byId('detail').focus();
      if (!step || !this.chosen) return;
      event.preventDefault();
      const index = this.matches.indexOf(this.chosen) + step;
      if (index === byId('rows').children.length) this.addRows();
      if (this.matches[index]) this.choose(index, true);
    };
    addEventListener('keydown', (event) => {
      if (event.key !== '/' || event.target === control('filter')) return;
      event.preventDefault();
      control('filter').focus();
    });
    this.update();
  }

  /**
   * In a period, healthy sites matter as much as any.
   * @param {Period} [period]
   */
  setPeriod(period) {
    if (!period && !this.period) return;
    if (!period || !this.period) {
      control('kind').value = period ? 'all' : 'findings';
      this.order = {title: period ? 'Grew by' : '', reversed: false};
    }
    this.period = period;
    this.update();
  }

  filtered() {
    const {period} = this;
    const kind = control('kind').value;
    const words = control('filter').value.toLowerCase().split(' ').filter(Boolean);
    /** @param {number} index */
    const textOf = (index) =>
      (this.texts ??= sites.map((site) =>
        [
          site.pool,
          site.fingerprint,
          site.verdict,
          site.finding?.change,
          site.finding?.evidence,
          site.finding?.examples.map(({label}) => label),
          [site, ...(site.finding?.holders ?? [])]
            .flatMap(stackOf)
            .map(({where, name}) => `${where} ${name}`),
        ]
          .join(' ')
          .toLowerCase(),
      ))[index];
    return sites.filter(
      (site, index) =>
        (kind === 'all' || (kind === 'leaks' ? site.verdict === 'leak' : site.finding)) &&
        (!period || growthOf(site, period) > 0) &&
        words.every((word) => textOf(index).includes(word)),
    );
  }

  update() {
    const {period, order} = this;
    const columns = columnsFor(period);
    const key = columns.find(({title}) => title === order.title)?.key ?? (() => 0);
    const sign = order.reversed ? -1 : 1;
    this.matches = this.filtered()
      .map((site) => ({site, key: key(site)}))
      .sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)))
      .map(({site}) => site);

    const at = (/** @type {number} */ span) => moment(report.runs[0], startOf(span));
    byId('list-title').textContent = period
      ? `Grew from ${at(period.from)} to ${at(period.to)}`
      : 'Findings';
    byId('matches').textContent = counted(this.matches.length, 'site');
    byId('columns').replaceChildren(...columns.map((column) => this.heading(column)));
    byId('rows').replaceChildren();
    byId('list').hidden = this.matches.length === 0;
    byId('list').scrollTop = 0;
    this.addRows();
    this.choose(0, false);
  }

  /** @param {Column} column */
  heading({title, key, numeric}) {
    const button = key && html('button', {id: `by-${title.replace(' ', '-')}`}, title);
    const cell = html('th', {class: numeric ? 'numeric' : ''}, button ?? title);
    const sorted = this.order.title === title;
    const falls = (Boolean(numeric) && title !== 'Since') !== this.order.reversed;
    if (sorted) cell.setAttribute('aria-sort', falls ? 'descending' : 'ascending');
    button?.addEventListener('click', () => {
      this.order = {title, reversed: sorted && !this.order.reversed};
      this.update();
      byId(button.id).focus();
    });
    return cell;
  }

  /** Returns the index of the first that it added. */
  addRows() {
    const columns = columnsFor(this.period);
    const first = byId('rows').children.length;
    this.matches.slice(first, first + ROWS_AT_ONCE).forEach((site, i) => {
      const row = html(
        'tr',
        {tabindex: -1},
        ...columns.map(({cell, numeric}) =>
          html('td', {class: numeric ? 'numeric' : ''}, cell(site)),
        ),
      );
      row.onclick = () => this.choose(first + i, true);
      byId('rows').append(row);
    });
    byId('more').hidden = first + ROWS_AT_ONCE >= this.matches.length;
    return first;
  }

  /**
   * Only the chosen row is a stop for the Tab key.
   * @param {number} index @param {boolean} focus
   */
  choose(index, focus) {
    const before = byId('rows').querySelector('[aria-current=true]');
    if (before) fill(before, {'aria-current': 'false', tabindex: -1}, []);
    const row = byId('rows').children[index];
    if (row instanceof HTMLElement) {
      fill(row, {'aria-current': 'true', tabindex: 0}, []);
      if (focus) row.focus();
    }
    this.chosen = this.matches[index];
    showDetail(this.chosen);
  }

  /**
   * Brings up one site, whatever the filters were.
   * @param {Site} site
   */
  reveal(site) {
    byId('clear').click();
    control('kind').value = 'all';
    control('filter').value = site.fingerprint;
    this.update();
    byId('detail').focus();
  }
}
