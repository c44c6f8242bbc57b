import { dump } from "js-yaml";

export const toYaml = (...documents: object[]): string =>
  documents.map((document) => dump(document, { skipInvalid: true, noRefs: true, lineWidth: -1 })).join("---\n");
