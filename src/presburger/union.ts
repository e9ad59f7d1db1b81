// Sets and maps whose points lie in several spaces, such as the instances of all the statements of a program.

import { spend } from './budget.ts';
import type { Relation } from './relation.ts';
import { describeTuples, isSameTuple, type Space } from './space.ts';

/** Immutable. An operation pairs the members whose tuples fit, and takes a missing member to be empty. */
export class Union {
  /** None is empty, and no two have the same tuples. */
  readonly members: readonly Relation[];
  private readonly byTuples = new Map<string, Relation>();

  constructor(relations: readonly Relation[]) {
    for (const relation of relations) {
      spend(4 + (relation.pieces.length >> 4));
      if (relation.isEmpty()) continue;
      const key = describeTuples(relation.space);
      this.byTuples.set(key, this.byTuples.get(key)?.union(relation) ?? relation);
    }
    this.members = [...this.byTuples.values()];
  }

  /** The member with the tuples of `space`. */
  member(space: Space): Relation | undefined {
    return this.byTuples.get(describeTuples(space));
  }

  /** Changes each member on its own: `union.map((member) => member.lexicographicMinimum())`. */
  map(change: (member: Relation) => Relation | undefined): Union {
    return new Union(this.members.flatMap((member) => change(member) ?? []));
  }

  isEmpty(): boolean {
    return this.members.length === 0;
  }

  isSubsetOf(other: Union): boolean {
    return this.members.every((member) => {
      const partner = other.member(member.space);
      return partner !== undefined && member.isSubsetOf(partner);
    });
  }

  equals(other: Union): boolean {
    return this.isSubsetOf(other) && other.isSubsetOf(this);
  }

  union(other: Union): Union {
    return new Union([...this.members, ...other.members]);
  }

  intersect(other: Union): Union {
    return this.paired(other, (member, partner) => partner && member.intersect(partner));
  }

  subtract(other: Union): Union {
    return this.paired(other, (member, partner) => (partner ? member.subtract(partner) : member));
  }

  gist(context: Union): Union {
    return this.paired(context, (member, partner) => partner && member.gist(partner));
  }

  intersectDomain(sets: Union): Union {
    return this.map((member) => {
      const set = sets.member({ parameters: [], output: member.space.input });
      return set && member.intersectDomain(set);
    });
  }

  intersectRange(sets: Union): Union {
    return this.map((member) => {
      const set = sets.member({ parameters: [], output: member.space.output });
      return set && member.intersectRange(set);
    });
  }

  apply(maps: Union): Union {
    spend((this.members.length * maps.members.length) >> 3);
    const images = this.members.flatMap((member) =>
      maps.members.filter((map) => isSameTuple(member.space.output, map.space.input)).map((map) => member.apply(map)),
    );
    return new Union(images);
  }

  reverse(): Union {
    return this.map((member) => member.reverse());
  }

  domain(): Union {
    return this.map((member) => member.domain());
  }

  range(): Union {
    return this.map((member) => member.range());
  }

  coalesce(): Union {
    return this.map((member) => member.coalesce());
  }

  private paired(other: Union, combine: (member: Relation, partner?: Relation) => Relation | undefined): Union {
    return this.map((member) => combine(member, other.member(member.space)));
  }
}
