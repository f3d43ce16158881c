const WIDTH = 16;

/** A bar chart as a code block. Only zero has no bar. Labels are Kiki's own words. */
export function barChart(rows: readonly (readonly [label: string, count: number])[]): string {
  const most = Math.max(1, ...rows.map(([, count]) => count));
  const labelWidth = Math.max(...rows.map(([label]) => label.length));
  const lines = rows.map(([label, count]) => {
    const bar = "█".repeat(Math.ceil((WIDTH * count) / most)).padEnd(WIDTH, "·");
    return `${label.padEnd(labelWidth)} ${bar} ${count}`;
  });
  return `\`\`\`\n${lines.join("\n")}\n\`\`\``;
}
