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
CREATE TABLE "kiki"."alerts" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"company_id" text NOT NULL,
	"issue_id" text NOT NULL,
	"agent_id" text NOT NULL,
	"topic" text NOT NULL,
	"ref" text NOT NULL,
	"view" json NOT NULL,
	"raised_at" timestamp (3) with time zone NOT NULL,
	"incident" text,
	"closed_at" timestamp (3) with time zone,
	"outcome" text
);
--> statement-breakpoint
CREATE TABLE "kiki"."attempts" (
	"company_id" text NOT NULL,
	"issue_id" text NOT NULL,
	"number" integer NOT NULL,
	"kind" text NOT NULL,
	"agent_id" text NOT NULL,
	"former_agent_id" text NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"pending" boolean NOT NULL,
	"woke_at" timestamp (3) with time zone,
	"refusal" text,
	"runs" integer DEFAULT 0 NOT NULL,
	"cost_usd" double precision DEFAULT 0 NOT NULL,
	CONSTRAINT "attempts_company_id_issue_id_number_pk" PRIMARY KEY("company_id","issue_id","number")
);
--> statement-breakpoint
CREATE TABLE "kiki"."marks" (
	"company_id" text NOT NULL,
	"issue_id" text NOT NULL,
	"kind" text NOT NULL,
	"ref" text NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"pending" boolean NOT NULL,
	"line" text,
	"message_key" text,
	CONSTRAINT "marks_company_id_issue_id_kind_ref_pk" PRIMARY KEY("company_id","issue_id","kind","ref")
);
--> statement-breakpoint
CREATE TABLE "kiki"."snoozes" (
	"company_id" text NOT NULL,
	"target_id" text NOT NULL,
	"until" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "snoozes_company_id_target_id_pk" PRIMARY KEY("company_id","target_id")
);
--> statement-breakpoint
CREATE TABLE "kiki"."stalls" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"company_id" text NOT NULL,
	"issue_id" text NOT NULL,
	"cause" text NOT NULL,
	"start_id" text NOT NULL,
	"began_at" timestamp (3) with time zone NOT NULL,
	"seen_at" timestamp (3) with time zone NOT NULL,
	"escalated_at" timestamp (3) with time zone,
	"ended_at" timestamp (3) with time zone,
	"ending" text,
	"with_person" boolean DEFAULT false NOT NULL,
	"closed_as" text
);
--> statement-breakpoint
CREATE TABLE "kiki"."watches" (
	"company_id" text NOT NULL,
	"issue_id" text NOT NULL,
	"identifier" text NOT NULL,
	"agent_id" text NOT NULL,
	"priority" integer NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL,
	"due_at" timestamp (3) with time zone,
	"recheck_at" timestamp (3) with time zone,
	"eager" boolean,
	"failed_reads" integer,
	"failure" text,
	"lost_attempts" integer,
	"cause" text,
	"waits_on" text,
	"since" timestamp (3) with time zone,
	"nudge_due" boolean,
	"retry_as" integer,
	"finding" json,
	CONSTRAINT "watches_company_id_issue_id_pk" PRIMARY KEY("company_id","issue_id")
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
CREATE INDEX "proposals_status" ON "kiki"."proposals" USING btree ("company_id","status");--> statement-breakpoint
CREATE UNIQUE INDEX "alerts_open" ON "kiki"."alerts" USING btree ("company_id","issue_id") WHERE "kiki"."alerts"."closed_at" is null;--> statement-breakpoint
CREATE INDEX "alerts_incident" ON "kiki"."alerts" USING btree ("company_id","incident");--> statement-breakpoint
CREATE INDEX "attempts_at" ON "kiki"."attempts" USING btree ("company_id","at");--> statement-breakpoint
CREATE INDEX "marks_message" ON "kiki"."marks" USING btree ("company_id","message_key");--> statement-breakpoint
CREATE UNIQUE INDEX "stalls_open" ON "kiki"."stalls" USING btree ("company_id","issue_id") WHERE "kiki"."stalls"."ended_at" is null;--> statement-breakpoint
CREATE INDEX "stalls_issue" ON "kiki"."stalls" USING btree ("company_id","issue_id");