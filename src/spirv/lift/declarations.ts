/** A module's global section as a table: what each id is, and the id of a declaration, which is added if it is missing. */
import { op } from '../format/grammar.ts';
import { stringAt, wordsOfString } from '../format/operands.ts';
import { freshId, type Id, type Instruction, type Module, type PassOptions } from '../module.ts';
import { capabilitiesOf } from '../passes/decorations.ts';

const isShared = (opcode: number) =>
  opcode === op.Undef || opcode === op.ExtInst || (opcode >= op.ConstantTrue && opcode <= op.ConstantNull);
const keyOf = (opcode: number, type: Id, operands: readonly number[]) => `${opcode} ${type} ${operands.join()}`;

export class Declarations {
  readonly capabilities: ReadonlySet<number>;
  /** The names of the imported instruction sets. */
  readonly sets: Map<Id, string>;
  private readonly definitions = new Map<Id, Instruction>();
  private readonly shared = new Map<string, Id>();
  private seen = 0;

  /** A decorated constant, such as the workgroup size, never stands for another with its value. */
  constructor(
    readonly module: Module,
    private readonly options: Pick<PassOptions, 'maxIdBound'>,
    private readonly isDecorated: (id: Id) => boolean = () => false,
  ) {
    this.capabilities = capabilitiesOf(module);
    this.sets = new Map(module.imports.map(({ result, operands }) => [result, stringAt(operands, 0)]));
  }

  /** Takes in what was appended to the global section since the last call. */
  catchUp(visit?: (instruction: Instruction) => void): void {
    const { globals } = this.module;
    while (this.seen < globals.length) {
      const instruction = globals[this.seen++];
      this.add(instruction);
      visit?.(instruction);
    }
  }

  private add(instruction: Instruction): void {
    const { opcode, type, result, operands } = instruction;
    if (result) this.definitions.set(result, instruction);
    if (!isShared(opcode) || this.isDecorated(result)) return;
    const key = keyOf(opcode, type, operands);
    if (!this.shared.has(key)) this.shared.set(key, result);
  }

  get(id: Id): Instruction | undefined {
    return this.definitions.get(id);
  }

  freshId(): Id {
    return freshId(this.module, this.options);
  }

  find(opcode: number, type: Id, operands: readonly number[]): Id | undefined {
    return this.shared.get(keyOf(opcode, type, operands));
  }

  declare(opcode: number, type: Id, operands: number[]): Id {
    return this.find(opcode, type, operands) ?? this.append(opcode, type, operands);
  }

  append(opcode: number, type: Id, operands: number[]): Id {
    const instruction = { opcode, type, result: this.freshId(), operands };
    this.module.globals.push(instruction);
    this.catchUp();
    return instruction.result;
  }

  importOf(name: string): Id {
    for (const [id, set] of this.sets) if (set === name) return id;
    const result = this.freshId();
    this.module.imports.push({ opcode: op.ExtInstImport, type: 0, result, operands: wordsOfString(name) });
    this.sets.set(result, name);
    return result;
  }
}
