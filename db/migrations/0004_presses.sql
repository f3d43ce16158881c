CREATE TABLE "kiki"."presses" (
	"company_id" text NOT NULL,
	"id" text NOT NULL,
	"press" json NOT NULL,
	"saved_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "presses_company_id_id_pk" PRIMARY KEY("company_id","id")
);
