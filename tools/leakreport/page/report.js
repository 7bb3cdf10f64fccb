// The data that formats/html.cpp writes into the page. Times are in ticks.

/**
 * @typedef {object} Place
 * @property {string} where "src/hud.cpp:31"
 * @property {string} name
 * @property {string} signature
 * @property {number} line
 * @property {[number, string][]} [source] numbered lines around it
 *
 * @typedef {object} Origin
 * @property {string} fingerprint
 * @property {string} pool
 * @property {number[]} stack indices of places: the site, then its callers
 * @property {number} count
 * @property {number} bytes
 *
 * @typedef {Origin & {live: number[]}} Holding `live` has the highest count in each span
 *
 * @typedef {object} Link an object on the way from a reference to its root, or round a loop
 * @property {string} objects 'meshes "rock"'
 * @property {number} created a place
 * @property {number} [held] the place of the reference to it
 *
 * @typedef {object} Holder
 * @property {number[]} stack
 * @property {number} count
 * @property {Link[]} chain from the object that the references lie in
 *
 * @typedef {object} Judgement
 * @property {boolean} leak
 * @property {'' | 'new' | 'worse' | 'known' | 'fixed'} change
 * @property {number} previousCount
 * @property {string} headline
 * @property {string} why
 * @property {string} rate
 * @property {string[]} evidence
 * @property {{label: string, age: string, idle: string}[]} examples
 * @property {Holder[]} holders
 * @property {Link[]} loop each holds the next, and the last the first
 * @property {{place: number, count: number}[]} requests of destroy_later()
 * @property {number} since
 * @property {number[]} curve
 * @property {number[]} ages by bucket
 * @property {number[]} lifetimes by bucket
 * @property {number} run the worst
 * @property {number} runs
 *
 * @typedef {object} Run
 * @property {string} path
 * @property {string} ended
 * @property {string} length
 * @property {boolean} tooShort
 * @property {number} ticks
 * @property {number} secondsPerTick 0 if ticks are frames
 *
 * @typedef {object} Violation
 * @property {string} kind
 * @property {string} pool
 * @property {number} count
 * @property {boolean} known
 * @property {string[]} lines of its message
 * @property {number} place
 *
 * @typedef {object} Report
 * @property {string} summary
 * @property {Run[]} runs
 * @property {Violation[]} violations
 * @property {string[]} warnings
 * @property {{pattern: string, place: string, findings: number, bytes: number}[]} suppressions
 * @property {number[]} buckets the shortest duration in each
 * @property {(Origin & Judgement)[]} findings the worst first
 * @property {Holding[]} holdings of the first run, like the next four
 * @property {number} spans
 * @property {number} spanTicks
 * @property {{name: string, from: number, to: number}[]} scopes
 * @property {{name: string, at: number}[]} marks
 * @property {Place[]} places
 *
 * @typedef {'leak' | 'suspect' | 'fixed' | 'other'} Verdict
 * @typedef {Origin & {verdict: Verdict, finding?: Judgement, held?: Holding}} Site
 * @typedef {{from: number, to: number}} Period the spans from `from` up to, but not with, `to`
 */

/** @type {Report} */
const report = JSON.parse(document.getElementById('report')?.textContent ?? '');

/** Every finding, the worst first, and then the holdings that have none. */
const sites = (() => {
  const unclaimed = new Map(report.holdings.map((held) => [held.fingerprint, held]));
  /** @type {Site[]} */
  const all = report.findings.map((finding) => {
    if (finding.change === 'fixed') return {...finding, verdict: 'fixed', finding};
    const held = unclaimed.get(finding.fingerprint);
    unclaimed.delete(finding.fingerprint);
    return {...finding, verdict: finding.leak ? 'leak' : 'suspect', finding, held};
  });
  for (const held of unclaimed.values()) all.push({...held, verdict: 'other', held});
  return all;
})();

/** @template T, K @param {T[]} items @param {(item: T) => K} keyOf */
function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * The tick at which a span of the timeline starts.
 * @param {number} span
 */
const startOf = (span) => Math.min(span * report.spanTicks, report.runs[0].ticks);

/** @param {Site} site */
const runOf = (site) => report.runs[site.finding?.run ?? 0];

/** @param {{stack: number[]}} site */
const stackOf = (site) => site.stack.map((index) => report.places[index]);

const healthyByLine = groupBy(
  sites.filter(({verdict}) => verdict === 'other'),
  ({stack}) => stack[0],
);

/**
 * How deep in a finding's stack it parts from every healthy site. One line often makes all of a
 * program's textures; the caller that only the leaked ones have is the line to open.
 * @param {Site} site
 */
function partingDepth({finding, stack}) {
  let depth = 0;
  for (const healthy of (finding && healthyByLine.get(stack[0])) || []) {
    depth = Math.max(
      depth,
      stack.findIndex((place, i) => place !== healthy.stack[i]),
    );
  }
  return depth;
}
