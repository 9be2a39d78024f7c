-- What each relation and column of this snapshot means.
SELECT
    c.table_name AS relation,  -- The table or view.
    c.column_name AS name,  -- The column.
    c.data_type AS type,  -- Its DuckDB type.
    c.comment AS meaning  -- What it holds.
FROM duckdb_columns() AS c
WHERE c.database_name = current_database() AND c.schema_name = 'main'
ORDER BY c.table_name, c.column_index
