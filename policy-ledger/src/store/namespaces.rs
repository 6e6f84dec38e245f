//! Which Postgres schemas the tables are in. `indoubt/ledger` compiles this file too, so it uses
//! nothing else in this crate.

/// The quoted Postgres schemas that hold the tables. They are found once, when a ledger opens, so
/// that no later `search_path` can hide its records or put others in their place.
pub struct Namespaces {
    pub served: Option<String>,
    pub calls: Option<String>,
}

impl Namespaces {
    /// The schema of the table whose name `table` starts with.
    pub fn of(&self, table: &str) -> Option<&str> {
        let is_served =
            ["indoubt_operations", "indoubt_schema"].iter().any(|it| table.starts_with(it));
        if is_served { self.served.as_deref() } else { self.calls.as_deref() }
    }

    /// Puts the schema before each table's name: a word that starts with `indoubt_`, after a space.
    pub fn qualify(&self, sql: &str) -> String {
        let mut qualified = String::with_capacity(sql.len() + 32);
        let mut rest = sql;
        while let Some(space) = rest.find(" indoubt_") {
            qualified += &rest[..=space];
            rest = &rest[space + 1..];
            qualified.extend(self.of(rest).into_iter().flat_map(|schema| [schema, "."]));
        }
        qualified + rest
    }
}

/// The schema in which the search path finds a table.
macro_rules! namespace_of {
    ($table:literal) => {
        concat!(
            "(SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass('",
            $table,
            "'))"
        )
    };
}

/// Gives the two [`Namespaces`], a 1 if the default isolation level is serializable, and the
/// milliseconds for `limit_silence`: `$2`, or the user's own limit if that is shorter.
///
/// `$1` is the schema that the user chose, if any. A new ledger stays out of `public`, where a tool
/// that syncs the user's own tables would drop it.
pub const LOCATE: &str = concat!(
    "SELECT COALESCE(chosen, served, new), COALESCE(chosen, calls, \
     CASE WHEN served IS NULL THEN new ELSE COALESCE(NULLIF(new, 'indoubt'), served) END), \
     (current_setting('default_transaction_isolation') = 'serializable')::int::bigint, \
     (SELECT LEAST(NULLIF(setting::bigint, 0), max_val::bigint, $2::bigint) FROM pg_settings \
     WHERE name = 'idle_in_transaction_session_timeout') \
     FROM (SELECT quote_ident($1::text) AS chosen, ",
    namespace_of!("indoubt_schema"),
    " AS served, ",
    namespace_of!("indoubt_calls_schema"),
    // Such a ledger is found for as long as one in `public` would be.
    " AS calls, quote_ident(COALESCE((SELECT 'indoubt' FROM pg_class WHERE relname = 'indoubt_schema' \
     AND relnamespace = to_regnamespace('indoubt') AND 'public' = ANY (current_schemas(false))), \
     NULLIF(current_schema()::text, 'public'), 'indoubt')) AS new) AS found"
);

/// Has a migration create its tables in this schema.
pub const ENTER_NAMESPACE: &str = "SELECT set_config('search_path', $1, true)";

/// Follows that. Even `CREATE SCHEMA IF NOT EXISTS` needs the right to create one.
pub const CREATE_NAMESPACE: &str = "DO $$ BEGIN IF current_schema() IS NULL THEN \
    EXECUTE 'CREATE SCHEMA ' || current_setting('search_path'); END IF; END $$";
