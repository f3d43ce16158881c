const secondsPerDay = 86_400;

/** Returns a function from a moment to the whole hours since 1970 on that zone's wall clock. */
export function localHoursIn(timezone: string): (seconds: number) => number {
  const format = new Intl.DateTimeFormat("en", { timeZone: timezone, timeZoneName: "longOffset" });
  const offsetAt = (seconds: number): number => {
    const [, sign, hours = 0, minutes = 0] =
      /GMT([+-])(\d\d):(\d\d)/.exec(format.format(seconds * 1000)) ?? [];
    return (sign === "-" ? -60 : 60) * (Number(hours) * 60 + Number(minutes));
  };
  // Asking Intl is slow, so it is asked per message only on the days when clocks change.
  const steadyOffsets = new Map<number, number | "changes">();
  return (seconds) => {
    const day = Math.floor(seconds / secondsPerDay);
    let offset = steadyOffsets.get(day);
    if (offset === undefined) {
      const atStart = offsetAt(day * secondsPerDay);
      offset = atStart === offsetAt((day + 1) * secondsPerDay) ? atStart : "changes";
      steadyOffsets.set(day, offset);
    }
    return Math.floor((seconds + (offset === "changes" ? offsetAt(seconds) : offset)) / 3600);
  };
}

/** 0 is Monday. 1 January 1970 was a Thursday. */
export function weekdayOf(localDay: number): number {
  return (localDay + 3) % 7;
}
