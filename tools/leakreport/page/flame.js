// A flame graph of what was held: pools, then callers, then sites. Only the boxes that are wide
// enough to see are ever worked out, so its cost does not follow the number of distinct stacks.

const NARROWEST_BOX = 0.004;

/** @typedef {{name: string, depth: number, members: Site[], parent?: Box}} Box */

/** @param {(site: Site) => void} open */
function showFlame(open) {
  const bySize = () => control('weight').value === 'bytes';
  /** @param {Site[]} members */
  const weightOf = (members) => {
    const field = bySize() ? 'bytes' : 'count';
    return sum(members.map(({held}) => held?.[field] ?? 0));
  };

  /**
   * The pool, then functions from the outside in, then the line.
   * @param {Site} site @param {number} depth
   */
  const nameAt = ({pool, stack}, depth) => {
    if (depth === 0) return pool;
    const place = report.places[stack[stack.length - depth]];
    if (!place) return undefined;
    return depth === stack.length
      ? `${place.name} ${shortWhere(place)}`
      : place.name || shortWhere(place);
  };

  /** @param {Box} box */
  const button = (box) => {
    const {name, members} = box;
    const weight = weightOf(members);
    const share = (/** @type {Verdict[]} */ ...verdicts) =>
      percent(weightOf(members.filter((site) => verdicts.includes(site.verdict))) / (weight || 1));
    const amount = bySize() ? size(weight) : counted(weight, 'object');
    const style = `--leaks:${share('leak')};--findings:${share('leak', 'suspect')}`;
    const element = html('button', {style, title: `${name}: ${amount}`}, name, faint(` ${amount}`));
    element.onclick = () => {
      if (box.depth <= members[0].stack.length) return zoom(box).focus();
      open(members.reduce((most, site) => (weightOf([site]) > weightOf([most]) ? site : most)));
    };
    return element;
  };

  /** @param {Box} parent @param {number} least @returns {HTMLElement} */
  const childrenOf = (parent, least) => {
    const whole = weightOf(parent.members);
    const children = [...groupBy(parent.members, (site) => nameAt(site, parent.depth))]
      .map(([name, members]) => ({name, members, weight: weightOf(members)}))
      .filter(({name, weight}) => name !== undefined && weight > least)
      .sort((a, b) => b.weight - a.weight);
    const row = html(
      'div',
      {class: 'boxes'},
      ...children.map(({name = '', members, weight}) => {
        const box = {name, members, parent, depth: parent.depth + 1};
        return html(
          'div',
          {style: `width:${percent(weight / whole)}`},
          button(box),
          childrenOf(box, least),
        );
      }),
    );
    const rest = whole - sum(children.map(({weight}) => weight));
    if (rest > least && parent.members.some((site) => nameAt(site, parent.depth) !== undefined)) {
      row.append(
        html('div', {class: 'rest faint', style: `width:${percent(rest / whole)}`}, 'smaller ones'),
      );
    }
    return row;
  };

  /** @param {Box} box */
  const zoom = (box) => {
    const chosen = button(box);
    byId('flame').replaceChildren(chosen, childrenOf(box, weightOf(box.members) * NARROWEST_BOX));
    for (let above = box.parent; above; above = above.parent) byId('flame').prepend(button(above));
    return chosen;
  };

  const root = {name: 'All pools', depth: 0, members: sites.filter((site) => site.held?.count)};
  byId('held').hidden = root.members.length === 0;
  control('weight').oninput = () => zoom(root);
  zoom(root);
}
