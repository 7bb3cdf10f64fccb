// Numbers in words, spelled as in the text report.

const number = new Intl.NumberFormat('en-US', {maximumFractionDigits: 2}).format;

/** @param {number} count @param {string} thing */
const counted = (count, thing) => `${number(count)} ${thing}${count === 1 ? '' : 's'}`;

/** @param {number} bytes */
function size(bytes) {
  if (bytes < 1024) return counted(bytes, 'byte');
  const unit = Math.floor(Math.log2(bytes) / 10);
  return `${(bytes / 1024 ** unit).toFixed(1)} ${' KMGTPE'[unit]}iB`;
}

/** @param {Run} run @param {number} ticks */
const duration = (run, ticks) =>
  run.secondsPerTick ? `${number(ticks * run.secondsPerTick)} s` : counted(ticks, 'frame');

/** @param {Run} run @param {number} tick */
const moment = (run, tick) => (run.secondsPerTick ? duration(run, tick) : `frame ${number(tick)}`);

/**
 * "hud.cpp:31"
 * @param {Place} place
 */
const shortWhere = (place) => place.where.slice(place.where.lastIndexOf('/') + 1);
