/** Something that the work on an issue has left behind. */
export interface Deliverable {
  /** Such as `pull_request`, `commit`, `document` or `file`. */
  type: string;
  title: string;
  /** As the agent wrote it. */
  status?: string | null;
  url?: string | null;
  /** Of a pull request. */
  merge?: { state: "open" | "merged" | "closed"; says: "github" | "agent" };
  /** Where a document or file can be read. A document's id is its key. */
  content?: { issueId: string; id: string };
}
