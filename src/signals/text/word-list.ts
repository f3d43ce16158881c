import { inSlices } from "../../base/event-loop.ts";

const startOf = (word: string): string => word.slice(0, 3);

/** A dictionary in about a quarter of a Set's memory: words that start alike are the lines of one string. */
export class WordList {
  private readonly byStart = new Map<string, string>();

  /** Quick only if the words come more or less sorted. */
  async add(words: Iterable<string>): Promise<void> {
    let run: string[] = [];
    await inSlices(words, (word) => {
      if (startOf(word) !== startOf(run[0] ?? word)) {
        this.addAlike(run);
        run = [];
      }
      run.push(word);
    });
    this.addAlike(run);
  }

  has(word: string): boolean {
    return this.byStart.get(startOf(word))?.includes(`\n${word}\n`) ?? false;
  }

  private addAlike(words: string[]): void {
    const start = startOf(words[0] ?? "");
    this.byStart.set(start, [this.byStart.get(start), ...words, ""].join("\n"));
  }
}
