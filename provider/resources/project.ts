// Where a resource stands in its program.
import { getOrganization, getProject, getStack, type Output, output, type ResourceOptions } from "@pulumi/pulumi";
import { fingerprint } from "../engine/index.js";

export const stackName = (): string => `${getOrganization()}/${getProject()}/${getStack()}`;

/** An input made from a component's URN would depend on all its children, and siblings would wait for each other. */
export const withoutDependencies = (urn: Output<string>): Promise<string> =>
  new Promise((resolve) => void urn.apply(resolve));

/** The same in every run, so that a run can adopt what a killed one made before Pulumi recorded it. */
export const resourceHash = (name: string, { parent }: ResourceOptions): Output<string> =>
  output(parent && withoutDependencies(parent.urn)).apply((urn) => fingerprint([stackName(), urn, name]));
