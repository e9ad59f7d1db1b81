/** Decides which of two programs is faster, from times taken in turns, so that a change in the machine's load hits both. */

/** Runs for a moment, and gives the milliseconds of one call. */
export type Timer = () => Promise<number>;

/** A round counts for the challenger only if it is this much faster. */
const margin = 1.01;
const lossLimit = 3;
/** Two equal programs get this far less than once in a hundred duels. */
const winsNeeded = (losses: number) => 8 + 3 * losses;
const hopeless = 1.5;

/** Whichever runs second may find the caches warmer, so they take turns in that too. */
async function round(first: Timer, second: Timer, at: number): Promise<[first: number, second: number]> {
  if (at % 2 === 0) return [await first(), await second()];
  const time = await second();
  return [await first(), time];
}

/** A sequential sign test. A duel that has to stop is lost. */
export async function beats(challenger: Timer, incumbent: Timer, mustStop: () => boolean): Promise<boolean> {
  let [wins, losses, farBehind] = [0, 0, 0];
  while (wins < winsNeeded(losses)) {
    if (losses > lossLimit || (wins === 0 && farBehind > 1) || mustStop()) return false;
    const [own, other] = await round(challenger, incumbent, wins + losses);
    if (own * margin < other) wins++;
    else losses++;
    if (own > other * hopeless) farBehind++;
  }
  return true;
}

const median = (values: readonly number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median time of each. The times that picked a winner flatter it, so these are taken anew. */
export async function sideBySide(first: Timer, second: Timer, mustStop: () => boolean): Promise<[number, number]> {
  const rounds: [number, number][] = [];
  while (rounds.length < (mustStop() ? 3 : 11)) rounds.push(await round(first, second, rounds.length));
  return [median(rounds.map(([time]) => time)), median(rounds.map(([, time]) => time))];
}
