/** For the names of files. */
export const timeStamp = (): string => new Date().toISOString().replace(/\D/g, "").slice(0, 14);
