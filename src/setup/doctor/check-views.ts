import { z } from "zod";
import { openInMemory } from "../../../db/embedded.ts";
import type { CompanyEntry } from "../../app/company-entry.ts";
import { saveDirectory } from "../../app/directory.ts";
import { saveKnownIds } from "../../app/known-names.ts";
import { readCompany, type Services } from "../../app/open-company.ts";
import type { Remembered } from "../../app/socket/inspect.ts";
import { errorText, UserError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { isSlackRefusal } from "../../slack/error.ts";
import type { Report } from "./report.ts";
import { drawViews, type SampleView } from "./sample-views.ts";

const SUBJECT = "Forms and App Home";

/** Has Slack judge each view without showing it. They are drawn on a database that is thrown away. */
export async function checkViews(
  report: Report,
  services: Omit<Services, "store">,
  entry: CompanyEntry,
  remembered?: Remembered,
): Promise<void> {
  const store = await openInMemory();
  let views: SampleView[] | undefined;
  try {
    // Without the ids that the bot knows, whatever was renamed would not be found.
    if (remembered) {
      const company = { id: remembered.companyId, name: "", issuePrefix: "", agents: [], projects: [] };
      await saveDirectory(services.paperclip, store.db, entry, company);
      await saveKnownIds({ db: store.db, company }, remembered.ids ?? {});
    }
    views = await report.check(SUBJECT, async () =>
      drawViews(await readCompany({ ...services, store }, entry)),
    );
  } finally {
    await store.close();
  }
  let accepted = 0;
  for (const { name, view } of views ?? []) {
    try {
      await services.slack.api.call("blocks.validate", { view }, z.unknown());
      accepted += 1;
    } catch (error) {
      if (!isSlackRefusal(error, "invalid_view", "invalid_blocks"))
        return report.warn(SUBJECT, `Slack would not check them: ${errorText(error)}`);
      report.fail(
        SUBJECT,
        new UserError(
          `Slack refuses "${name}" (${error.details || error.reason}), so it would not open. Upgrade Kiki, or report this.`,
        ),
      );
    }
  }
  if (accepted === views?.length) report.ok(SUBJECT, `Slack accepts all ${plural(accepted, "view")}`);
}
