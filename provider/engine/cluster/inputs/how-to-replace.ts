/** The advice that ends the refusal of an edit to the argument `name`. */
export const howToReplace = (name: string): string =>
  `Undo the edit, or give the resource the option replaceOnChanges: ["${name}"] to get a new, empty cluster.`;
