/** The decorations and names of ids, and their upkeep when function bodies are replaced. */
import { grammarOfEnumerant, op } from '../format/grammar.ts';
import type { Id, Instruction, Module } from '../module.ts';
import { instruction } from '../passes/declarations.ts';
import { Decorations, type Decoration } from '../passes/decorations.ts';

export class Annotations extends Decorations {
  private names: Map<Id, Instruction> | undefined;
  private readonly retired = new Set<Id>();
  private readonly reused = new Set<Id>();
  private readonly addedDecorations: Instruction[] = [];
  private readonly addedNames: Instruction[] = [];

  constructor(private readonly module: Module) {
    super(module);
  }

  /** How many members of the struct have the decoration. */
  countMembers(struct: Id, kind: number): number {
    const decorated = this.of(struct).filter((it) => it.kind === kind && it.member >= 0);
    return decorated.length > 0 ? new Set(decorated.map(({ member }) => member)).size : 0;
  }

  /** The id loses its decorations, and also its name unless it is used again. */
  retire(id: Id): void {
    this.retired.add(id);
  }

  reuse(id: Id): void {
    this.reused.add(id);
  }

  decorate(id: Id, { kind, parameters, takesIds }: Decoration): void {
    const isString = grammarOfEnumerant('Decoration', kind)?.operands.at(0)?.kind === 'LiteralString';
    const opcode = takesIds ? op.DecorateId : isString ? op.DecorateString : op.Decorate;
    this.addedDecorations.push(instruction(opcode, 0, 0, [id, kind, ...parameters]));
  }

  copyName(from: Id, to: Id): void {
    this.names ??= new Map(this.module.debug.filter((it) => it.opcode === op.Name).map((it) => [it.operands[0], it]));
    const name = this.names.get(from);
    if (name) this.addedNames.push(instruction(op.Name, 0, 0, name.operands.with(0, to)));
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
