/** Looks up a module's decorations and capabilities. */
import { enums, grammarOfEnumerant, op } from '../format/grammar.ts';
import type { Id, Module } from '../module.ts';

export interface Decoration {
  /** -1 if it is on the id itself. */
  readonly member: number;
  readonly kind: number;
  readonly parameters: readonly number[];
  readonly takesIds: boolean;
}

export const decoratesMember = (opcode: number): boolean =>
  opcode === op.MemberDecorate || opcode === op.MemberDecorateString || opcode === op.MemberDecorateIdEXT;

export const decoratesId = (opcode: number): boolean =>
  opcode === op.Decorate || opcode === op.DecorateString || opcode === op.DecorateId;

/** The decorations as they are when it is made, with those of a group given to each of its targets. */
export class Decorations {
  private readonly byTarget = new Map<Id, Decoration[]>();
  private readonly kinds = new Set<number>();

  constructor({ annotations }: Module) {
    for (const { opcode, operands } of annotations) {
      const takesIds = opcode === op.DecorateId || opcode === op.MemberDecorateIdEXT;
      if (decoratesId(opcode))
        this.add(operands[0], { member: -1, kind: operands[1], parameters: operands.slice(2), takesIds });
      else if (decoratesMember(opcode))
        this.add(operands[0], { member: operands[1], kind: operands[2], parameters: operands.slice(3), takesIds });
    }
    for (const { opcode, operands } of annotations) {
      if (opcode !== op.GroupDecorate && opcode !== op.GroupMemberDecorate) continue;
      const stride = opcode === op.GroupDecorate ? 1 : 2;
      for (const decoration of this.of(operands[0]).slice())
        for (let at = 1; at < operands.length; at += stride)
          this.add(operands[at], stride === 1 ? decoration : { ...decoration, member: operands[at + 1] });
    }
  }

  private add(target: Id, decoration: Decoration): void {
    this.kinds.add(decoration.kind);
    const list = this.byTarget.get(target);
    if (list) list.push(decoration);
    else this.byTarget.set(target, [decoration]);
  }

  /** With those of its members. */
  of(target: Id): readonly Decoration[] {
    return this.byTarget.get(target) ?? [];
  }

  find(target: Id, kind: number): Decoration | undefined {
    return this.byTarget.get(target)?.find((decoration) => decoration.kind === kind && decoration.member < 0);
  }

  has(target: Id, kind: number): boolean {
    return this.find(target, kind) !== undefined;
  }

  /** Whether any id or member has it. */
  isUsed(kind: number): boolean {
    return this.kinds.has(kind);
  }

  builtInOf(target: Id): number | undefined {
    return this.find(target, enums.Decoration.BuiltIn)?.parameters[0];
  }

  /** Whether another module may refer to it. */
  isExported(target: Id): boolean {
    const linkage = this.find(target, enums.Decoration.LinkageAttributes);
    return linkage !== undefined && linkage.parameters.at(-1) !== enums.LinkageType.Import;
  }
}

export const capabilitiesNamed = (names: readonly string[]): number[] =>
  names.map((name) => enums.Capability[name as keyof typeof enums.Capability]);

export const capabilitiesImpliedBy = (capability: number): number[] =>
  capabilitiesNamed(grammarOfEnumerant('Capability', capability)?.capabilities ?? []);

export function withImpliedCapabilities(declared: Iterable<number>): Set<number> {
  const all = new Set(declared);
  for (const capability of all) for (const implied of capabilitiesImpliedBy(capability)) all.add(implied);
  return all;
}

export const capabilitiesOf = (module: Module): Set<number> =>
  withImpliedCapabilities(module.capabilities.map(({ operands }) => operands[0]));
