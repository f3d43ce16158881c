import type { Observation } from "./observation.ts";

const approving =
  /^(?:\+1|white_check_mark|heavy_check_mark|ballot_box_with_check|ok|ok_hand|100|shipit|ship-it|ship_it|lgtm|approved?|plus1|plus_one|yes|agreed?|check)$/;
const applauding = /^(?:point_up|point_up_2|this|raised_hands|clap|pray|heart|muscle|pushpin|saluting_face)$/;
const objecting =
  /^(?:-1|x|no_entry|no_entry_sign|no_good|confused|joy|laughing|rolling_on_the_floor_laughing|clown_face)$/;
const acknowledging =
  /^(?:eyes|thinking_face|hourglass|hourglass_flowing_sand|speech_balloon|question|memo|pray)$/;

export function approves(emoji: string): boolean {
  return approving.test(emoji);
}

export function endorses(emoji: string): boolean {
  return approves(emoji) || applauding.test(emoji);
}

/** Disagreement, or laughter: a sentence that gets either is no norm. */
export function objects(emoji: string): boolean {
  return objecting.test(emoji);
}

/** "Looking at it" and the like, which decide nothing. */
export function onlyAcknowledges(emoji: string): boolean {
  return acknowledging.test(emoji);
}

/** How many people reacted to any of these messages in that sense. */
export function reactors(messages: readonly Observation[], meant: (emoji: string) => boolean): number {
  const people = new Set<string>();
  for (const { reactions = [] } of messages) {
    for (const { emoji, author } of reactions) if (meant(emoji)) people.add(author);
  }
  return people.size;
}
