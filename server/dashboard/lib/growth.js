/* Which findings grow during a run. Each is tried at every step as a change from one rate to a higher one, so a
 * cheat that began in the last step stands out as well as one that crept in. */

/** The G statistic of four standard deviations, which chance seldom reaches over many steps and findings. */
const LEAST_SURPRISE = 16;

/** @typedef {{found: number, done: number}} Rate */
/** @typedef {{code: string, step: number, before: Rate, after: Rate, surprise: number}} Growth */

/**
 * @param {Group} group
 * @param {string} code
 * @returns {Rate}
 */
export function findingRate({ findings, done }, code) {
  return { found: findings.find((each) => each.code === code)?.count ?? 0, done };
}

/** @param {Rate} rate */
export function shareOf({ found, done }) {
  return found / done;
}

/** @param {Rate} rate */
function logLikelihood({ found, done }) {
  const term = (/** @type {number} */ part) => (part > 0 ? part * Math.log(part / done) : 0);
  return term(found) + term(done - found);
}

/** @param {Rate[]} rates */
function pooled(rates) {
  return rates.reduce((sum, { found, done }) => ({ found: sum.found + found, done: sum.done + done }));
}

/**
 * @param {Group[]} groups
 * @param {string} code
 * @returns {Growth | undefined}
 */
function clearestRise(groups, code) {
  const rates = groups.map((group) => findingRate(group, code));
  const steady = logLikelihood(pooled(rates));
  const changes = groups.slice(1).map(({ step }, index) => {
    const [before, after] = [pooled(rates.slice(0, index + 1)), pooled(rates.slice(index + 1))];
    const surprise = 2 * (logLikelihood(before) + logLikelihood(after) - steady);
    return { code, step: Number(step), before, after, surprise };
  });
  return changes.filter(({ before, after }) => shareOf(after) > shareOf(before))
    .sort((a, b) => b.surprise - a.surprise)[0];
}

/** @param {Group[]} groups  Of one run, in order of step. */
export function growingFindings(groups) {
  const codes = new Set(groups.flatMap(({ findings }) => findings.map(({ code }) => code)));
  return [...codes].flatMap((code) => clearestRise(groups, code) ?? [])
    .filter(({ surprise }) => surprise >= LEAST_SURPRISE);
}
