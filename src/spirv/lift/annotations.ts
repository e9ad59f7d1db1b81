/** The decorations and names of ids, and their upkeep when function bodies are replaced. */
import { op } from '../format/grammar.ts';
import type { Id, Instruction, Module } from '../module.ts';

/** An instruction that decorates, whose first operand is ignored, since the same one may serve many ids. */
export type Decoration = Instruction;

const none: readonly Decoration[] = [];

export const includesDecoration = (decorations: readonly Decoration[], kind: number): boolean =>
  decorations.some(({ operands }) => operands[1] === kind);

const retargeted = ({ opcode, operands }: Instruction, id: Id): Instruction => ({
  opcode,
  type: 0,
  result: 0,
  operands: operands.with(0, id),
});

function addTo<Item>(lists: Map<Id, Item[]>, id: Id, item: Item): void {
  if (!lists.get(id)?.push(item)) lists.set(id, [item]);
}

export class Annotations {
  private readonly decorations = new Map<Id, Decoration[]>();
  /** By struct: a member's number, and the kind of one of its decorations. */
  private readonly members = new Map<Id, [number, number][]>();
  private names: Map<Id, Instruction> | undefined;
  private readonly retired = new Set<Id>();
  private readonly reused = new Set<Id>();
  private readonly addedDecorations: Instruction[] = [];
  private readonly addedNames: Instruction[] = [];

  constructor(private readonly module: Module) {
    for (const it of module.annotations) {
      const { opcode, operands } = it;
      if (opcode === op.Decorate || opcode === op.DecorateId || opcode === op.DecorateString)
        addTo(this.decorations, operands[0], it);
      else if (opcode === op.MemberDecorate) addTo(this.members, operands[0], [operands[1], operands[2]]);
    }
    for (const { opcode, operands } of module.annotations) {
      if (opcode !== op.GroupDecorate && opcode !== op.GroupMemberDecorate) continue;
      for (const it of this.of(operands[0]).slice()) {
        if (opcode === op.GroupDecorate) for (const id of operands.slice(1)) addTo(this.decorations, id, it);
        else
          for (let at = 1; at < operands.length; at += 2)
            addTo(this.members, operands[at], [operands[at + 1], it.operands[1]]);
      }
    }
  }

  of(id: Id): readonly Decoration[] {
    return this.decorations.get(id) ?? none;
  }

  has(id: Id, kind: number): boolean {
    return includesDecoration(this.of(id), kind);
  }

  /** How many members of the struct have the decoration. */
  countMembers(struct: Id, kind: number): number {
    const decorated = this.members.get(struct)?.filter((it) => it[1] === kind);
    return decorated?.length ? new Set(decorated.map(([member]) => member)).size : 0;
  }

  /** The id loses its decorations, and also its name unless it is used again. */
  retire(id: Id): void {
    this.retired.add(id);
  }

  reuse(id: Id): void {
    this.reused.add(id);
  }

  decorate(id: Id, decoration: Decoration): void {
    this.addedDecorations.push(retargeted(decoration, id));
  }

  copyName(from: Id, to: Id): void {
    this.names ??= new Map(this.module.debug.filter((it) => it.opcode === op.Name).map((it) => [it.operands[0], it]));
    const name = this.names.get(from);
    if (name) this.addedNames.push(retargeted(name, to));
  }

  /** Writes the changes into the module. */
  finish(): void {
    const { module, retired, reused } = this;
    for (const it of module.annotations)
      if (it.opcode === op.GroupDecorate) it.operands = it.operands.filter((id) => !retired.has(id));
    module.annotations = module.annotations.filter((it) => !retired.has(it.operands[0])).concat(this.addedDecorations);
    const debug = module.debug.filter(
      ({ opcode, operands: [id] }) => opcode !== op.Name || !retired.has(id) || reused.has(id),
    );
    const isProcess = (it: Instruction) => it.opcode === op.ModuleProcessed;
    module.debug = debug.filter((it) => !isProcess(it)).concat(this.addedNames, debug.filter(isProcess));
  }
}
