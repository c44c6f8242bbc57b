// A failed check on a program's output is of no use when that output is cut short.
require("chai").config.truncateThreshold = 0;
