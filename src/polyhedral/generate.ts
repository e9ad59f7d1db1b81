/** Turns a schedule tree into loop IR. */

import { InternalError } from '../core/diagnostics.ts';
import type { Body, LoopSchedule } from '../loops/ir.ts';
import { duplicate } from '../loops/traversal.ts';
import { linearPart } from './bands.ts';
import type { Hyperplane } from './dependences.ts';
import { generateRegisterTile } from './generate-register-tile.ts';
import type { Model } from './model.ts';
import { conditionAt, guarded, Scanner, type Instances, type LoopHead, type Scope } from './scanning.ts';
import type { ScalarStorage } from './storage.ts';
import { computationsIn, depthOf, type Strip, type Tree, type WavefrontNode } from './tree.ts';
import { inequalitiesOf, unit, type Vector } from './vectors.ts';

export type Emitter = (all: readonly Instances[], scope: Scope) => Body;

export const serial: LoopSchedule = { lanes: false };

export class Generator {
  readonly scanner: Scanner;
  readonly storage: ScalarStorage;
  private readonly model: Model;
  private readonly root: Tree;

  constructor(model: Model, root: Tree, storage: ScalarStorage) {
    this.model = model;
    this.root = root;
    this.scanner = new Scanner(model, depthOf(root));
    this.storage = storage;
  }

  generate(): Body {
    return this.emitter(this.root)(
      this.model.computations.map((s) => this.scanner.instancesOf(s)),
      this.scanner.outermost,
    );
  }

  /** A loop takes its name and its place in the source from the innermost loop that its hyperplane follows. */
  headOf(all: readonly Instances[], plane: Hyperplane, suffix: string, schedule = serial): LoopHead {
    const s = all.map(({ computation }) => computation).reduce((a, b) => (b.loops.length > a.loops.length ? b : a));
    const loop = s.loops[linearPart(s, plane.get(s) as Vector).findLastIndex((it) => it !== 0)];
    return { name: (loop?.variable.name ?? 'step') + suffix, location: (loop ?? s).location, schedule };
  }

  tiles({ plane, size }: Strip, suffix: string, body: Emitter, schedule = serial): Emitter {
    const { scanner } = this;
    return (all, scope) => {
      const tile = unit(scanner.length, scope.values.length);
      const inside = all.map((it) => scanner.inTile(it, plane.get(it.computation) as Vector, size, tile));
      return scanner.loop(inside, scope, this.headOf(all, plane, suffix, schedule), body);
    };
  }

  points(plane: Hyperplane, body: Emitter, schedule = serial, inParts?: LoopHead['inParts']): Emitter {
    return (all, scope) => {
      const inside = this.scanner.atPoint(all, (s) => plane.get(s) as Vector, scope.values.length, !inParts);
      return this.scanner.loop(inside, scope, { ...this.headOf(all, plane, '', schedule), inParts }, body);
    };
  }

  emitter(tree: Tree): Emitter {
    const own = computationsIn(tree);
    return (given, scope) => {
      const all = given.filter(({ computation }) => own.includes(computation));
      if (all.length === 0) return [];
      const { location } = all[0].computation;
      const locals = this.storage.declarations.get(tree) ?? [];
      return [
        ...locals.map((local) => ({ kind: 'declare', local, location }) as const),
        ...this.emitterOfNode(tree)(all, scope),
      ];
    };
  }

  private emitterOfNode(tree: Tree): Emitter {
    switch (tree.kind) {
      case 'leaf':
        return ([instances], scope) => this.leaf(instances, scope);
      case 'sequence':
        return (all, scope) => tree.children.flatMap((child) => this.emitter(child)(all, scope));
      case 'loop': {
        const [body, schedule] = [this.emitter(tree.child), { lanes: tree.lanes, chunking: tree.chunking }];
        return tree.size === 1 ? this.points(tree.plane, body, schedule) : this.tiles(tree, 'Tile', body, schedule);
      }
      case 'wavefront':
        return (all, scope) => this.wavefront(tree, all, scope);
      case 'registers':
        return generateRegisterTile(tree, this);
    }
  }

  private wavefront({ strips, child }: WavefrontNode, all: readonly Instances[], scope: Scope): Body {
    const { scanner } = this;
    const diagonal = scope.values.length;
    const tiles = [unit(scanner.length, diagonal + 1), unit(scanner.length, diagonal).with(diagonal + 1, -1)];
    const inside = all.map((instances) =>
      strips.reduce(
        (it, { plane, size }, at) => scanner.inTile(it, plane.get(it.computation) as Vector, size, tiles[at]),
        instances,
      ),
    );
    const head = this.headOf(all, strips[0].plane, 'Tile', { lanes: false, chunking: 'dynamic' });
    return scanner.loop(inside, scope, { ...head, name: 'wavefront', schedule: serial }, (left, within) =>
      scanner.loop(left, within, head, this.emitter(child)),
    );
  }

  private leaf(instances: Instances, { context, values: loops }: Scope): Body {
    const { computation, domain, free } = instances;
    if (free.length > 0) throw new InternalError('a schedule leaves the order of some instances open');
    const left = domain.gist(context);
    if (left.isSurelyEmpty()) return [];
    const values = this.scanner.valuesOf(instances, loops);
    const body = duplicate(this.storage.bodyOf(computation), { variables: this.scanner.countersOf(instances, values) });
    return guarded(conditionAt(inequalitiesOf(left), values), body, computation.location);
  }
}
