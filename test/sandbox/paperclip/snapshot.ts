import postgres from "postgres";
import type { PaperclipAddress } from "./server.ts";

/** Backs up one company's rows of Paperclip's database. Calling the result restores them, and no other test's. */
export async function snapshot(
  { databaseUrl = "" }: PaperclipAddress,
  companyId: string,
): Promise<() => Promise<void>> {
  async function inTransaction(
    mode: string,
    work: (sql: postgres.TransactionSql) => Promise<void>,
  ): Promise<void> {
    const sql = postgres(databaseUrl, { max: 1 });
    await sql.begin(mode, work).finally(() => sql.end());
  }

  const saved: { table: string; own: string; columns: string; rows: string }[] = [];
  await inTransaction("isolation level repeatable read", async (sql) => {
    const tables = await sql`
      select table_name as table, string_agg(quote_ident(column_name), ',') as columns
      from information_schema.columns join information_schema.tables using (table_schema, table_name)
      where table_schema = 'public' and table_type = 'BASE TABLE' and is_generated = 'NEVER'
      group by table_name having bool_or(column_name = 'company_id') or table_name = 'companies'`;
    for (const { table, columns } of tables) {
      const own = `${table === "companies" ? "id" : "company_id"} = '${companyId}'`;
      const [all] = await sql.unsafe(
        `select coalesce(json_agg(t), '[]')::text as rows from "${table}" t where ${own}`,
      );
      saved.push({ table, own, columns, rows: all?.rows });
    }
  });

  return () =>
    inTransaction("", async (sql) => {
      // Foreign keys are not checked meanwhile.
      await sql`set local session_replication_role = replica`;
      for (const { table, own, columns, rows } of saved) {
        await sql.unsafe(`delete from "${table}" where ${own}`);
        if (rows === "[]") continue;
        await sql.unsafe(
          `insert into "${table}" (${columns}) overriding system value
           select ${columns} from json_populate_recordset(null::"${table}", $1::text::json)`,
          [rows],
        );
      }
    });
}
