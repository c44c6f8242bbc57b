import { isRecord } from "../base/unknown.js";

const CONTAINER_LISTS = ["containers", "initContainers"];

/** The containers of every pod template, at any depth, so those in custom resources too. */
function containersIn(value: unknown): Record<string, unknown>[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    CONTAINER_LISTS.includes(key) && Array.isArray(child) ? child.filter(isRecord) : containersIn(child),
  );
}

export const imagesIn = (objects: unknown): string[] => [
  ...new Set(containersIn(objects).flatMap(({ image }) => (typeof image === "string" ? image : []))),
];

/** Those that the kubelet asks the registry about even when the node has them. */
export const alwaysPulledIn = (objects: unknown): string[] =>
  imagesIn({
    containers: containersIn(objects).filter(({ image, imagePullPolicy }) =>
      imagePullPolicy ? imagePullPolicy === "Always" : !/@|:(?!latest$)[^/]+$/.test(String(image)),
    ),
  });
