// Where a resource stands in its program.
import { getOrganization, getProject, getStack, type Output, output, type ResourceOptions } from "@pulumi/pulumi";
import { fingerprint } from "../engine/fingerprint.js";

export const stackName = (): string => `${getOrganization()}/${getProject()}/${getStack()}`;

/** The same in every run, so that a run can adopt what a killed one made before Pulumi recorded it. */
export const resourceMark = (name: string, { parent }: ResourceOptions): Output<string> =>
  output(parent?.urn).apply((urn) => fingerprint([stackName(), urn, name]));
