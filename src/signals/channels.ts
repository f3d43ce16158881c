export interface Channel {
  /** Missing for an export's folder that no channel list names. */
  id?: string;
  name: string;
  private: boolean;
  /** Shared with another organisation. */
  shared: boolean;
}

export function comparableName(name: string): string {
  return name.trim().replace(/^#/, "").normalize("NFC").toLowerCase();
}

export function isCalled(channel: Channel, nameOrId: string): boolean {
  return channel.id === nameOrId.trim() || comparableName(channel.name) === comparableName(nameOrId);
}

/** With a list, exactly the channels on it. Without one, only those that the whole team can read. */
export function mayRead(channel: Channel, named: readonly string[] | undefined): boolean {
  return named ? named.some((name) => isCalled(channel, name)) : !channel.private && !channel.shared;
}
