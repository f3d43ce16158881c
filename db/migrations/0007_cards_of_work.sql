CREATE TABLE "kiki"."awaited_words" (
	"company_id" text NOT NULL,
	"key" text NOT NULL,
	"issue_id" text,
	"user_id" text NOT NULL,
	"place" json NOT NULL,
	"since" timestamp (3) with time zone NOT NULL,
	"question" json,
	"source_id" text,
	"told_until" timestamp (3) with time zone,
	"look_at" timestamp (3) with time zone,
	CONSTRAINT "awaited_words_company_id_key_pk" PRIMARY KEY("company_id","key")
);
--> statement-breakpoint
CREATE TABLE "kiki"."work_cards" (
	"company_id" text NOT NULL,
	"key" text NOT NULL,
	"issue_id" text NOT NULL,
	"follower_ids" text[] NOT NULL,
	"dm_of" text,
	"frame" json,
	CONSTRAINT "work_cards_company_id_key_pk" PRIMARY KEY("company_id","key")
);
--> statement-breakpoint
CREATE TABLE "kiki"."work_issues" (
	"company_id" text NOT NULL,
	"issue_id" text NOT NULL,
	"asked_by" text,
	"answer_only" boolean DEFAULT false NOT NULL,
	"reading" json NOT NULL,
	"tree_ids" text[] NOT NULL,
	"read_at" timestamp (3) with time zone,
	"waits" json,
	"stale_since" timestamp (3) with time zone,
	"told_until" timestamp (3) with time zone,
	"accepted_doubt" text,
	CONSTRAINT "work_issues_company_id_issue_id_pk" PRIMARY KEY("company_id","issue_id")
);
--> statement-breakpoint
ALTER TABLE "kiki"."messages" ADD COLUMN "thread_ts" text;--> statement-breakpoint
CREATE INDEX "work_cards_issue" ON "kiki"."work_cards" USING btree ("company_id","issue_id");--> statement-breakpoint
CREATE INDEX "work_issues_read" ON "kiki"."work_issues" USING btree ("company_id") WHERE "kiki"."work_issues"."read_at" is not null;--> statement-breakpoint
CREATE INDEX "work_issues_stale" ON "kiki"."work_issues" USING btree ("company_id") WHERE "kiki"."work_issues"."stale_since" is not null;--> statement-breakpoint
CREATE INDEX "messages_thread" ON "kiki"."messages" USING btree ("channel_id","thread_ts") WHERE "kiki"."messages"."thread_ts" is not null;