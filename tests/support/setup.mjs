// .mocharc.json turns require(esm) off, so that Mocha imports the tests. Were it to require them, tsx would compile them
// to CommonJS, and what the product loads with import() would be a second copy of each module, with other classes.
import { config } from "chai";

// A failed check on a program's output is of no use when that output is cut short.
config.truncateThreshold = 0;
