import { andList } from "../base/text.ts";
import { type Weekday, weekdays } from "./findings.ts";

const DAY_NAMES = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

export function clockTime(hour: number): string {
  return `${String(hour).padStart(2, "0")}:00`;
}

export function dayNames(days: readonly Weekday[]): string[] {
  return DAY_NAMES.filter((_, index) => days.some((day) => weekdays.indexOf(day) === index));
}

/** "Monday to Friday", or "Tuesday and Thursday". */
export function dayRange(days: readonly Weekday[]): string {
  const names = dayNames(days);
  const isUnbroken = names.length > 2 && DAY_NAMES.join().includes(names.join());
  return isUnbroken ? `${names[0]} to ${names.at(-1)}` : andList(names);
}

export function languageName(code: string): string {
  return new Intl.DisplayNames("en", { type: "language" }).of(code) ?? code;
}
