export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

export function times(count: number): string {
  return ["never", "once", "twice"][count] ?? `${count} times`;
}

export function dollars(amount: number): string {
  return amount.toLocaleString("en", { style: "currency", currency: "USD" });
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** "a, b and c". */
export function andList(items: readonly string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}
