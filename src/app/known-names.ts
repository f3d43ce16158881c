import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import type { CompanyScope } from "../../db/database.ts";
import { UserError } from "../base/errors.ts";
import type { Named } from "../config/company.ts";
import type { LostName } from "../operations/start-notices.ts";
import type { FormerId } from "../upgrade/names.ts";

const STATE = "names";

/** By kind and name, as typed. Null for one that once worked, but whose id was never stored. */
export const knownIdsSchema = z.record(z.string(), z.string().nullable());

type Ids = z.output<typeof knownIdsSchema>;

export function readKnownIds(scope: CompanyScope): Promise<Ids | undefined> {
  return readState(scope, STATE, knownIdsSchema);
}

export function saveKnownIds(scope: CompanyScope, ids: Ids): Promise<void> {
  return writeState(scope, STATE, ids);
}

interface Search {
  kind: LostName["kind"];
  typed: string;
  /** Throws a `UserError` if nothing has that name. */
  byName(): Promise<Named>;
  byId(id: string): Promise<Named | undefined> | Named | undefined;
}

/** `found` is absent for what is gone, and `id` too if it was never stored. */
export interface Resolved {
  id?: string;
  found?: Named;
}

/** What each name in a company's settings meant at the last start, so that a rename changes nothing. */
export class KnownNames {
  /** The names that no longer mean what they did. */
  readonly lost: LostName[] = [];
  /** For the doctor: what is followed by its id, and why each name that is gone was not found. */
  readonly renamed: { typed: string; now: Named }[] = [];
  readonly notFound: UserError[] = [];
  private readonly current: Ids = {};

  constructor(
    private readonly known: Ids = {},
    /** Asked about a name that is not found, where no ids were stored. */
    private readonly formerId?: FormerId,
  ) {}

  save(scope: CompanyScope): Promise<void> {
    return saveKnownIds(scope, this.current);
  }

  idOf(kind: LostName["kind"], typed: string): string | undefined {
    return this.known[keyOf(kind, typed)] ?? undefined;
  }

  /** The known id while that exists, and else whatever has the name now. Throws only for a name that never worked. */
  async resolve({ kind, typed, byName, byId }: Search): Promise<Resolved> {
    const key = keyOf(kind, typed);
    let failure: UserError | undefined;
    let knownId = this.known[key];
    const named = await byName().catch((error) => {
      if (!(error instanceof UserError)) throw error;
      knownId = this.formerId ? this.formerId(kind, typed) : knownId;
      if (knownId === undefined) throw error;
      failure = error;
      return undefined;
    });
    const renamed = knownId && knownId !== named?.id ? await byId(knownId) : undefined;
    const found = renamed ?? named;
    const id = found?.id ?? knownId ?? undefined;
    if (!(key in this.current)) {
      if (!found) this.lost.push({ kind, typed, isIdKnown: id !== undefined });
      if (!found && failure) this.notFound.push(failure);
      if (renamed) this.renamed.push({ typed, now: renamed });
      if (renamed && named) this.lost.push({ kind, typed, keeps: renamed.name, namesakeId: named.id });
    }
    this.current[key] = id ?? null;
    return { id, found };
  }
}

function keyOf(kind: LostName["kind"], typed: string): string {
  return `${kind}:${typed}`;
}
