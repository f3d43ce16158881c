CREATE SCHEMA IF NOT EXISTS "kiki";
--> statement-breakpoint
CREATE TABLE "kiki"."audit_entries" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"company_id" text NOT NULL,
	"issue" text,
	"actor" text NOT NULL,
	"action" text NOT NULL,
	"detail" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "kiki"."company_state" (
	"company_id" text NOT NULL,
	"name" text NOT NULL,
	"stored" json NOT NULL,
	CONSTRAINT "company_state_company_id_name_pk" PRIMARY KEY("company_id","name")
);
--> statement-breakpoint
CREATE TABLE "kiki"."directive_deliveries" (
	"company_id" text NOT NULL,
	"agent_id" text NOT NULL,
	"status" text NOT NULL,
	"detail" text,
	"status_since" timestamp (3) with time zone NOT NULL,
	"checked_at" timestamp (3) with time zone NOT NULL,
	"wanted_hash" text NOT NULL,
	"agent_updated_at" text,
	"path" text,
	"written" text,
	"written_at" timestamp (3) with time zone,
	"restores" json NOT NULL,
	"notice" json,
	CONSTRAINT "directive_deliveries_company_id_agent_id_pk" PRIMARY KEY("company_id","agent_id")
);
--> statement-breakpoint
CREATE TABLE "kiki"."profiles" (
	"company_id" text NOT NULL,
	"version" integer NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"actor" text NOT NULL,
	"changes" json NOT NULL,
	"profile" json NOT NULL,
	CONSTRAINT "profiles_company_id_version_pk" PRIMARY KEY("company_id","version")
);
--> statement-breakpoint
CREATE TABLE "kiki"."rules" (
	"company_id" text NOT NULL,
	"key" text NOT NULL,
	"status" text NOT NULL,
	"rule" json NOT NULL,
	CONSTRAINT "rules_company_id_key_pk" PRIMARY KEY("company_id","key")
);
--> statement-breakpoint
CREATE TABLE "kiki"."reviews" (
	"company_id" text NOT NULL,
	"project_id" text NOT NULL,
	"slot" timestamp (3) with time zone NOT NULL,
	"asked_by" text,
	"attempted_at" timestamp (3) with time zone,
	"issue_id" text,
	"identifier" text,
	"ended_at" timestamp (3) with time zone,
	CONSTRAINT "reviews_company_id_project_id_slot_pk" PRIMARY KEY("company_id","project_id","slot")
);
--> statement-breakpoint
CREATE TABLE "kiki"."messages" (
	"company_id" text NOT NULL,
	"key" text NOT NULL,
	"position" bigserial NOT NULL,
	"user_id" text,
	"channel_id" text,
	"thread_of" text,
	"group_key" text,
	"stands_in_for" text,
	"content" json NOT NULL,
	"content_hash" text NOT NULL,
	"ts" text,
	"due_at" timestamp (3) with time zone,
	"attempted_at" timestamp (3) with time zone,
	"missed_at" timestamp (3) with time zone,
	"failures" integer DEFAULT 0 NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "messages_company_id_key_pk" PRIMARY KEY("company_id","key")
);
--> statement-breakpoint
CREATE TABLE "kiki"."proposals" (
	"company_id" text NOT NULL,
	"issue_id" text NOT NULL,
	"identifier" text NOT NULL,
	"title" text NOT NULL,
	"summary" text NOT NULL,
	"text_hash" text NOT NULL,
	"text_changed" boolean NOT NULL,
	"paths" json NOT NULL,
	"migration" boolean NOT NULL,
	"risk" text,
	"size" text,
	"priority" text NOT NULL,
	"project_id" text,
	"project_name" text,
	"author_name" text NOT NULL,
	"proposed_at" timestamp (3) with time zone NOT NULL,
	"status" text NOT NULL,
	"assignee_agent_id" text,
	"assignee_name" text,
	"gone" boolean NOT NULL,
	"stalled" boolean NOT NULL,
	"seen_updated_at" timestamp (3) with time zone,
	"read_at" timestamp (3) with time zone NOT NULL,
	"round" integer NOT NULL,
	"verdict" text,
	"decided_by" text,
	"decided_at" timestamp (3) with time zone,
	"reason" text,
	"edited_since_decision" boolean NOT NULL,
	"skip" json,
	"assigned_by" text,
	"assigned_at" timestamp (3) with time zone,
	"started_at" timestamp (3) with time zone,
	"done_at" timestamp (3) with time zone,
	"intent" json,
	"place" text NOT NULL,
	"repeat_of" text,
	"buttons_only" text,
	"told" text[] NOT NULL,
	"reactions_read" text,
	"reminded_unassigned" boolean NOT NULL,
	CONSTRAINT "proposals_company_id_issue_id_pk" PRIMARY KEY("company_id","issue_id")
);
--> statement-breakpoint
CREATE TABLE "kiki"."signal_salts" (
	"company_id" text PRIMARY KEY NOT NULL,
	"salt" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "kiki"."signal_threads" (
	"company_id" text NOT NULL,
	"channel_id" text NOT NULL,
	"ts" text NOT NULL,
	"version" text NOT NULL,
	"read_at" timestamp (3) with time zone NOT NULL,
	"digest" json NOT NULL,
	CONSTRAINT "signal_threads_company_id_channel_id_ts_pk" PRIMARY KEY("company_id","channel_id","ts")
);
--> statement-breakpoint
CREATE INDEX "audit_entries_issue" ON "kiki"."audit_entries" USING btree ("company_id","issue");--> statement-breakpoint
CREATE INDEX "audit_entries_at" ON "kiki"."audit_entries" USING btree ("company_id","at");--> statement-breakpoint
CREATE INDEX "messages_due" ON "kiki"."messages" USING btree ("company_id","due_at") WHERE "kiki"."messages"."due_at" is not null;--> statement-breakpoint
CREATE INDEX "messages_place" ON "kiki"."messages" USING btree ("channel_id","ts");--> statement-breakpoint
CREATE INDEX "messages_group" ON "kiki"."messages" USING btree ("company_id","group_key");--> statement-breakpoint
CREATE INDEX "proposals_status" ON "kiki"."proposals" USING btree ("company_id","status");