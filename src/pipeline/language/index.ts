/** What users see of the language of expressions. */

export { input, param, type Dimension, type Input, type Param } from './arguments.ts';
export * from './functions.ts';
export { expr } from './template.ts';
export { letIn, vars, type ElementType, type Operand, type Value as Expr, type Var } from './value.ts';
