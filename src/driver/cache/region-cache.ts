/**
 * Finds and keeps the versions of one region on disk. A short list says what each version serves, so that only the one
 * that fits a call is read.
 */

import { arrayKindOf } from '../../js/arrays.ts';
import { InputGuard } from '../../js/input-guard.ts';
import { linkOf, namesOf } from '../../js/links.ts';
import type { Precision } from '../../js/specialization.ts';
import type { Compiled, Job } from '../compile-region.ts';
import { toText } from './plain-data.ts';
import { shelfFor, type Shelf } from './shelf.ts';
import { fromStored, inputsOf, toStored, type StoredGuard, type StoredRegion } from './stored-region.ts';

/** The call that a version is wanted for, or was compiled for. */
export interface Occasion {
  readonly precision: Precision;
  /** The estimate. */
  readonly work: number;
}

/** Its text is also the version's own key. */
interface Listing {
  readonly platform: string;
  readonly guard: StoredGuard;
  readonly precision: Precision;
  readonly size: number;
  readonly guarded: readonly number[];
}

interface Candidate {
  readonly listing: Listing;
  readonly guard: InputGuard;
  version?: Compiled;
}

const listLimit = 64;
/** Tiles, chunks and the use of threads are chosen for a size, and serve up to about eight times more work or less. */
const sizeTolerance = 3;
const precisions: readonly Precision[] = ['exact', 'close', 'wide', 'general'];

const sizeOf = (work: number) => Math.round(Math.log2(Math.min(work, 2 ** 60) + 1)) || 0;

/** A version that assumes less than a new one would is slower. One that assumes more would keep versions from ending. */
const serves = (stored: Precision, wanted: Precision) =>
  wanted === 'general' ? stored === wanted : precisions.indexOf(stored) <= precisions.indexOf(wanted);

/** What lowering reads of a function, apart from what a version's guard holds. */
function describe({ name, analysis: { source, captured }, region, settings }: Job): string[] {
  const names = (roots: typeof region.roots) => roots.map((root) => (typeof root === 'string' ? root : [root.name]));
  const place = [region.start, region.end, region.withoutInit?.start, names(region.roots), names(region.outputs)];
  // Any capture may be a free name of a helper.
  const captures = [...new Set([...captured, ...namesOf(settings.captures)])];
  const linked = [...(linkOf(settings.captures)?.names ?? [])];
  return ['region', source.text, JSON.stringify([name, source.mode, captures, linked, place, settings.polyhedral])];
}

export class RegionCache {
  private readonly shelf: Shelf;
  private candidates: Candidate[] | undefined;

  constructor(shelf: Shelf) {
    this.shelf = shelf;
  }

  /** A version that has planned the call, and has not been given out before. */
  take(roots: unknown[], values: unknown[], { precision, work }: Occasion): Compiled | undefined {
    const candidates = (this.candidates ??= this.readCandidates());
    const size = sizeOf(work);
    const distance = ({ listing }: Candidate) => Math.abs(listing.size - size);
    const suitable = candidates
      .filter((it) => distance(it) <= sizeTolerance && serves(it.listing.precision, precision))
      .toSorted((a, b) => a.listing.guarded.length - b.listing.guarded.length || distance(a) - distance(b));
    for (const candidate of suitable) {
      if (!candidate.guard.admits(roots, values)) continue;
      const version = (candidate.version ??= this.readVersion(candidate.listing));
      if (version && !(areArraysPlain(version, values) && version.runnable.plan(values) >= 0)) continue;
      candidates.splice(candidates.indexOf(candidate), 1);
      if (version) return version;
    }
    return undefined;
  }

  keep(version: Compiled, code: unknown, { precision, work }: Occasion): void {
    const { shelf } = this;
    const stored = toStored(version, code);
    if (!stored) return;
    const { guard, guarded } = stored;
    const listing: Listing = { platform: shelf.platform(), guard, precision, size: sizeOf(work), guarded };
    const name = toText(listing);
    shelf.write(stored, name);
    // Of two processes that do this at once, one may lose its line, and compiles again next time.
    shelf.write([listing, ...this.readList().filter((it) => toText(it) !== name)].slice(0, listLimit));
  }

  private readList(): Listing[] {
    return (this.shelf.read() as Listing[] | undefined) ?? [];
  }

  private readCandidates(): Candidate[] {
    const list = this.readList();
    const platform = list.length > 0 && this.shelf.platform();
    return list.flatMap((listing) => {
      const inputs = listing.platform === platform && inputsOf(listing.guard);
      return inputs ? { listing, guard: new InputGuard(inputs) } : [];
    });
  }

  private readVersion(listing: Listing): Compiled | undefined {
    const stored = this.shelf.read(toText(listing)) as StoredRegion | undefined;
    return stored && fromStored(stored, (code) => this.shelf.restore(code));
  }
}

/** Lowering refuses a subclass that iterates in its own way, which the guard does not look for. */
const areArraysPlain = ({ inputs }: Compiled, values: readonly unknown[]) =>
  inputs.every(({ type }, at) => type.kind !== 'array' || type.staging || arrayKindOf(values[at]) === type.array);

export function regionCacheFor(job: Job): RegionCache | undefined {
  const shelf = shelfFor(job.engine, job.settings, () => describe(job));
  return shelf && new RegionCache(shelf);
}
