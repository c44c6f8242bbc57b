/** Lets a number of holders in at once, and the others in the order in which they came. */
export class Slots {
  readonly #waiting = new Set<() => void>();

  constructor(private free: number) {}

  async take(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.free > 0) {
      this.free--;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const cancel = (): void => {
        this.#waiting.delete(admit);
        reject(signal.reason);
      };
      const admit = (): void => {
        this.#waiting.delete(admit);
        signal.removeEventListener("abort", cancel);
        resolve();
      };
      this.#waiting.add(admit);
      signal.addEventListener("abort", cancel);
    });
  }

  release(): void {
    const [admit] = this.#waiting;
    if (admit) admit();
    else this.free++;
  }
}
