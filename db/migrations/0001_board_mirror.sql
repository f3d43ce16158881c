CREATE TABLE "kiki"."board_entries" (
	"company_id" text NOT NULL,
	"issue_id" text NOT NULL,
	"position" bigint NOT NULL,
	"issue" json,
	"unreadable" json,
	"left_at" timestamp (3) with time zone,
	CONSTRAINT "board_entries_company_id_issue_id_pk" PRIMARY KEY("company_id","issue_id")
);
--> statement-breakpoint
CREATE INDEX "board_entries_position" ON "kiki"."board_entries" USING btree ("company_id","position");--> statement-breakpoint
CREATE INDEX "board_entries_left" ON "kiki"."board_entries" USING btree ("company_id","left_at");
--> statement-breakpoint
-- The one poll goes on from the earlier of the reaper's and the proposals' cursors.
INSERT INTO "kiki"."company_state" ("company_id", "name", "stored")
SELECT "company_id", 'board', json_build_object('value', json_build_object('cursor', json_build_object('since', min("since"))))
FROM (
	SELECT "company_id", CASE WHEN "since" ~ '^[0-9]+$' THEN to_timestamp("since"::numeric / 1000) ELSE "since"::timestamptz END AS "since"
	FROM (
		SELECT "company_id", coalesce("stored" #>> '{value,since}', "stored" #>> '{value,cursor,since}') AS "since"
		FROM "kiki"."company_state" WHERE "name" IN ('reaper-cursor', 'proposals.poll')
	) AS "stored_cursors"
) AS "cursors"
WHERE "since" IS NOT NULL
GROUP BY "company_id";
