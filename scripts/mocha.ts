export const mocha = (args: string[]): string[] => [process.execPath, "node_modules/mocha/bin/mocha.js", ...args];
