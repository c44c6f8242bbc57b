import { join } from "node:path";
import ts from "typescript";
import { root } from "./run.js";

export const PUBLIC_TYPES = join(root, "dist/index.d.ts");

/** What a module exports, with each re-export followed to its declaration. */
export function exportsOf(entry: string): { program: ts.Program; checker: ts.TypeChecker; exported: ts.Symbol[] } {
  const program = ts.createProgram([entry], { module: ts.ModuleKind.NodeNext, strict: true, types: [] });
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(entry) as ts.SourceFile) as ts.Symbol;
  const exported = checker
    .getExportsOfModule(module)
    .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol));
  return { program, checker, exported };
}
