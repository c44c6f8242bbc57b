// Writes an edit into a user's YAML. It works on the syntax tree, where a scalar is its text and whether that was
// quoted. So what is not edited means what it did, whichever rules its reader has for `on`, `0644` or `1_0e1`.
import {
  COLLECTION_STYLE,
  type Document,
  eventsToAst,
  type MappingNode,
  type Node,
  present,
  SCALAR_STYLE,
} from "js-yaml";
import { kubernetesSchema, parseLeniently } from "../../addons/manifests/documents.js";
import { isRecord } from "../../base/unknown.js";
import { toYaml } from "../../base/yaml.js";

type Pair = MappingNode["items"][number];

/** In block style, and with copies in place of aliases, so that an edit reaches one place only. */
function expanded(node: Node, anchors: Map<string, Node>): Node {
  if (node.kind === "alias") return anchors.get(node.anchor) as Node;
  const copy = { ...node, anchor: undefined };
  if (node.anchor !== undefined) anchors.set(node.anchor, copy);
  if (copy.kind === "scalar") {
    if (copy.style !== SCALAR_STYLE.PLAIN) copy.style = SCALAR_STYLE.DOUBLE_QUOTED;
    return copy;
  }
  copy.style = COLLECTION_STYLE.BLOCK;
  if (copy.kind === "sequence") copy.items = copy.items.map((item) => expanded(item, anchors));
  else
    copy.items = copy.items.map(({ key, value }) => ({ key: expanded(key, anchors), value: expanded(value, anchors) }));
  return copy;
}

function documentIn(text: string): Document {
  const { events, source } = parseLeniently(text);
  const documents = eventsToAst(events, { source, schema: kubernetesSchema() });
  const { contents, directives = [] } = documents.find((each) => each.contents?.kind === "mapping") ?? {};
  return { contents: contents ? expanded(contents, new Map()) : null, directives };
}

const nodeOf = (value: unknown): Node =>
  ((documentIn(toYaml({ value })).contents as MappingNode).items[0] as Pair).value;

const textOf = (node: Node): string | undefined => (node.kind === "scalar" ? node.value : undefined);
const isPlain = (node: Node): boolean => node.kind === "scalar" && node.style === SCALAR_STYLE.PLAIN && !node.tagged;

/** A mapping's own pairs and those that it merges. Of two with the same key, the later counts. */
function pairsOf(node: Node): Pair[] {
  if (node.kind === "sequence") return node.items.toReversed().flatMap(pairsOf);
  const own = node.kind === "mapping" ? node.items : [];
  const all = own.flatMap((pair) => (isPlain(pair.key) && textOf(pair.key) === "<<" ? pairsOf(pair.value) : pair));
  const spelling = ({ key }: Pair): string => JSON.stringify(key);
  return all.filter((pair, at) => at === all.findLastIndex((other) => spelling(other) === spelling(pair)));
}

/** `node`, which was read as `before`, changed as little as makes it `after`. A list's entries are known by name. */
function revised(node: Node | null | undefined, before: unknown, after: unknown): Node {
  if (node && before === after) return node;
  if (node?.kind === "sequence" && Array.isArray(before) && Array.isArray(after)) {
    const items = after.map((item) => {
      const at = before.includes(item) ? before.indexOf(item) : before.findIndex(({ name }) => name === item.name);
      return revised(node.items[at], before[at], item);
    });
    return { ...node, items };
  }
  if (node?.kind !== "mapping" || !isRecord(before) || !isRecord(after)) return nodeOf(after);
  let items = pairsOf(node);
  for (const name of Object.keys({ ...before, ...after }).filter((each) => !Object.is(before[each], after[each]))) {
    const old = items.findLast(({ key }) => textOf(key) === name);
    const pairs =
      after[name] === undefined ? [] : [{ key: nodeOf(name), value: revised(old?.value, before[name], after[name]) }];
    items = old
      ? items.flatMap((pair) => (pair === old ? pairs : textOf(pair.key) === name ? [] : pair))
      : [...items, ...pairs];
  }
  return { ...node, items };
}

/** `text` was read as `before`. `after` shares with that all the objects that are not edited. */
export function rewritten(text: string, before: object, after: object): string {
  const { contents, directives } = documentIn(text);
  const document = { contents: revised(contents, before, after), directives };
  return present([document], { schema: kubernetesSchema(), lineWidth: -1 });
}
