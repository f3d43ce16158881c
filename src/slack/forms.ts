import type * as types from "@slack/types";
import { z } from "zod";
import type { Slack } from "./client.ts";

const openedSchema = z.object({ view: z.object({ id: z.string() }) });

/** Opens a form, and returns how to replace what it shows. */
export async function showForm(
  { api }: Slack,
  form: types.ModalView,
  { triggerId, channelId }: { triggerId?: string; channelId?: string },
): Promise<(replacement: types.ModalView) => Promise<void>> {
  // A form's submission names no channel, so the form remembers where to answer.
  const remembering = (view: types.ModalView): types.ModalView => ({
    ...view,
    private_metadata: JSON.stringify({ ...JSON.parse(view.private_metadata ?? "{}"), channel: channelId }),
  });
  const opened = await api.call(
    "views.open",
    { trigger_id: triggerId, view: remembering(form) },
    openedSchema,
  );
  return async (replacement) => {
    await api.call("views.update", { view_id: opened.view.id, view: remembering(replacement) }, z.unknown());
  };
}
