-- The reaper's outage becomes the board's: one that is over as time not observed, one that lasts as a failure.
INSERT INTO "kiki"."company_state" AS "board" ("company_id", "name", "stored")
SELECT "company_id", 'board', json_build_object('value', CASE
	WHEN "stored" #>> '{value,to}' IS NULL
	THEN json_build_object('failure', json_build_object('since', "stored" #> '{value,from}', 'reason', 'no answer'))
	ELSE json_build_object('unobserved', json_build_array("stored" -> 'value'))
END)
FROM "kiki"."company_state" WHERE "name" = 'reaper-outage'
ON CONFLICT ("company_id", "name") DO UPDATE
SET "stored" = json_build_object('value', ("board"."stored" -> 'value')::jsonb || ("excluded"."stored" -> 'value')::jsonb);
--> statement-breakpoint
DELETE FROM "kiki"."company_state" WHERE "name" = 'reaper-outage';
